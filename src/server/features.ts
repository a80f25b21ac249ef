import { memoryAbility } from '../features/memory/memory.ts';
import type { Core, Feature } from '../features/feature.ts';
import { connectionsFeature } from '../features/notify/index.ts';
import { doctorFeature } from '../ops/doctor/route.ts';
import { envFileFeature } from './features/env-file.ts';
import { knowledgeFeature } from '../features/knowledge/index.ts';
import { outagesFeature } from '../features/status/index.ts';
import { peopleFeature } from '../features/people/index.ts';
import { plansFeature } from '../features/plans/index.ts';
import { projectsFeature } from '../features/projects/index.ts';
import { promptbookFeature } from '../features/promptbook/routes.ts';
import { teamFeature } from '../features/team/index.ts';
import { upkeepFeature } from '../features/chats/index.ts';
import { webFeature } from '../features/search/index.ts';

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
