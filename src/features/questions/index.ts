import type { Feature } from '../feature.ts';
import { questionsAbility } from './ability.ts';
import { questionNeeds } from './needs.ts';
import { questionRoutes } from './routes.ts';

/** Questions that agents leave for people. The answer queues a sequel. */
export const questions: Feature = {
  name: 'questions',
  open: (core) => ({
    ability: questionsAbility(core),
    routes: questionRoutes(core),
    needs: (user) => questionNeeds(core, user),
  }),
};
