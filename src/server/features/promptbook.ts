import type { Core, Feature } from '../core.ts';

export function promptbookFeature(_core: Core): Feature {
  return {};
}
