import { grantedHosts } from '../../core/approvals/grants.ts';
import { guardsNow } from '../../core/guards.ts';
import { route } from '../../http/route.ts';
import type { Feature } from '../feature.ts';
import { AccessView, describeAccess } from './describe.ts';
import { folderAbility } from './folders.ts';

/** `USE FOLDER`, and the account of all that an agent can read, change, reach and spend. */
export const access: Feature = {
  name: 'access',
  open: (core) => ({
    ability: folderAbility(core),
    routes: [
      route({
        method: 'GET',
        path: '/api/v1/agents/:agent/access',
        summary: 'Say in plain sentences what an agent can read, change, reach and spend',
        access: 'admin',
        answer: AccessView,
        async handle({ params }) {
          const { id, definition } = core.agents.require(params.agent);
          return describeAccess(definition, {
            harnesses: core.harnesses,
            guards: await guardsNow(core),
            limits: core.settings.current,
            granted: await grantedHosts(core.db, id),
          });
        },
      }),
    ],
  }),
};

export { describeAccess };
