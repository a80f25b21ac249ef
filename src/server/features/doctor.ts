import type { Core, Feature } from '../core.ts';

export function doctorFeature(_core: Core): Feature {
  return {};
}
