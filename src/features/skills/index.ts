import { guardsNow } from '../../core/guards.ts';
import type { Feature } from '../feature.ts';
import { projects } from '../projects/index.ts';
import { skillAbility } from './ability.ts';

/** `USE SKILLS`, and the skills that are committed in an agent's projects. */
export const skills: Feature = {
  name: 'skills',
  open: (core, use) => ({
    ability: skillAbility({
      dataDir: core.config.dataDir,
      guards: () => guardsNow(core),
      committed: use(projects).skillFoldersOf,
    }),
  }),
};
