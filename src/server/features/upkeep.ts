import type { Core, Feature } from '../core.ts';

export function upkeepFeature(_core: Core): Feature {
  return {};
}
