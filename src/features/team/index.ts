import { teamAbility } from './team.ts';
import type { Core, Feature } from '../feature.ts';

export function teamFeature(core: Core): Feature {
  return { ability: teamAbility(core) };
}
