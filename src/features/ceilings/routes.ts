import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import type { Core } from '../../core/core.ts';
import { allUsers } from '../../core/people/roster.ts';
import { mapPage, PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import { stateOf } from './watch.ts';

const CeilingView = z
  .object({
    name: z.string().describe('The limit that sets it: usdPerMonth or usdPerPersonPerMonth'),
    person: z.string().nullable(),
    amountUsd: z.number(),
    spentUsd: z.number().describe('On accounts billed by the token'),
    state: z.string().describe('ok, near (from 80%) or reached'),
    resetsAt: z.iso.datetime(),
  })
  .meta({ id: 'Ceiling' });
export type CeilingView = z.infer<typeof CeilingView>;

export function ceilingRoutes({ db, ceilings, settings }: Core): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/ceilings',
      summary: "List the server's monthly ceilings, the fullest first",
      access: 'admin',
      query: Paging,
      answer: PageOf(CeilingView),
      async handle({ query }) {
        const people = settings.current.usdPerPersonPerMonth === null ? [] : await allUsers(db);
        const standings = await ceilings.standings(people.map(({ id }) => id));
        standings.sort((a, b) => b.spentUsd / b.amountUsd - a.spentUsd / a.amountUsd);

        return mapPage(pageOfAll(standings, query), (standing) => ({
          name: standing.name,
          person: people.find(({ id }) => id === standing.userId)?.name ?? null,
          amountUsd: standing.amountUsd,
          spentUsd: standing.spentUsd,
          state: stateOf(standing),
          resetsAt: isoTime(standing.resetsAt),
        }));
      },
    }),
  ];
}
