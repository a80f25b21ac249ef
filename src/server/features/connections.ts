import type { Core, Feature } from '../core.ts';

export function connectionsFeature(_core: Core): Feature {
  return {};
}
