import { OutageView, outagesOf, tryNow } from '../../core/accounts/outage-waits.ts';
import type { Core } from '../../core/core.ts';
import { turnsWaitingFor } from '../../core/turns/queries.ts';
import { PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';

export function outageRoutes({ db }: Pick<Core, 'db'>): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/outages',
      summary: 'List the models that unattended turns are waiting for',
      access: 'admin',
      query: Paging,
      answer: PageOf(OutageView),
      handle: async ({ query }) => pageOfAll(await outagesOf(db), query),
    }),

    route({
      method: 'POST',
      path: '/api/v1/outages/retry',
      summary: 'Try every turn that waits for its model now',
      access: 'admin',
      handle: async () => tryNow(db, await turnsWaitingFor(db, 'outage')),
    }),
  ];
}
