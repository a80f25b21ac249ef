import type { Core, Feature } from '../core.ts';

export function plansFeature(_core: Core): Feature {
  return {};
}
