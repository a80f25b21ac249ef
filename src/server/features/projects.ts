import type { Core, Feature } from '../core.ts';

export function projectsFeature(_core: Core): Feature {
  return {};
}
