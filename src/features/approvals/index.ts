import type { Feature } from '../feature.ts';
import { approvalNeeds } from './needs.ts';
import { approvalRoutes } from './routes.ts';
/** Answering what agents ask permission for. */
export const approvals: Feature = {
  name: 'approvals',
  open: (core) => ({ routes: approvalRoutes(core), needs: (user) => approvalNeeds(core, user) }),
};
