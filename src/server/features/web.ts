import type { Core, Feature } from '../core.ts';

export function webFeature(_core: Core): Feature {
  return {};
}
