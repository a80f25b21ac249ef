import { memoryAbility } from '../../memory/memory.ts';
import type { Core, Feature } from '../core.ts';
import { connectionsFeature } from './connections.ts';
import { doctorFeature } from './doctor.ts';
import { envFileFeature } from './env-file.ts';
import { knowledgeFeature } from './knowledge.ts';
import { outagesFeature } from './outages.ts';
import { peopleFeature } from './people.ts';
import { plansFeature } from './plans.ts';
import { projectsFeature } from './projects.ts';
import { promptbookFeature } from './promptbook.ts';
import { teamFeature } from './team.ts';
import { upkeepFeature } from './upkeep.ts';
import { webFeature } from './web.ts';

/** Their abilities speak to the agent in this order. */
export const FEATURES: ((core: Core) => Feature)[] = [
  ({ db, log }) => ({ ability: memoryAbility(db, log) }),
  plansFeature,
  teamFeature,
  projectsFeature,
  knowledgeFeature,
  connectionsFeature,
  peopleFeature,
  webFeature,
  outagesFeature,
  doctorFeature,
  envFileFeature,
  promptbookFeature,
  upkeepFeature,
];
