import type { Core, Feature } from '../core.ts';

export function knowledgeFeature(_core: Core): Feature {
  return {};
}
