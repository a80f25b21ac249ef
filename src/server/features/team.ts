import { teamAbility } from '../../team/team.ts';
import type { Core, Feature } from '../core.ts';

export function teamFeature(core: Core): Feature {
  return { ability: teamAbility(core) };
}
