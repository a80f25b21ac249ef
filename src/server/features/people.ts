import type { Core, Feature } from '../core.ts';

export function peopleFeature(_core: Core): Feature {
  return {};
}
