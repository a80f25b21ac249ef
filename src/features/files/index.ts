import type { Feature } from '../feature.ts';
import { fileAbility } from './ability.ts';
import { fileRoutes } from './routes.ts';

/** The files that people attach to messages, and those that agents send back. */
export const files: Feature = {
  name: 'files',
  open: (core) => ({ ability: fileAbility(core), routes: fileRoutes(core) }),
};
