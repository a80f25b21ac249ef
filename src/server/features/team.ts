import type { Core, Feature } from '../core.ts';

export function teamFeature(_core: Core): Feature {
  return {};
}
