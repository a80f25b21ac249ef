import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import type { Core } from '../../core/core.ts';
import { type Need, need } from '../../core/needs.ts';
import { allUsers } from '../../core/people/roster.ts';
import type { User } from '../../core/people/users.ts';
import { describeAmount } from '../../core/spend/budget.ts';
import { PageOf, Paging, pageOfAll } from '../../db/paging.ts';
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

async function viewOfCeilings({ db, ceilings, settings }: Core): Promise<CeilingView[]> {
  const people = settings.current.usdPerPersonPerMonth === null ? [] : await allUsers(db);
  const standings = await ceilings.standings(people.map(({ id }) => id));
  standings.sort((a, b) => b.spentUsd / b.amountUsd - a.spentUsd / a.amountUsd);

  return standings.map((standing) => ({
    name: standing.name,
    person: people.find(({ id }) => id === standing.userId)?.name ?? null,
    amountUsd: standing.amountUsd,
    spentUsd: standing.spentUsd,
    state: stateOf(standing),
    resetsAt: isoTime(standing.resetsAt),
  }));
}

/** The ceilings that are near or reached. */
export async function ceilingNeeds(core: Core, user: User): Promise<Need[]> {
  const ceilings = user.role === 'admin' ? await viewOfCeilings(core) : [];

  return ceilings
    .filter(({ state }) => state !== 'ok')
    .map((detail) => {
      const { person, state, resetsAt: until } = detail;
      const [spent, amount] = [detail.spentUsd, detail.amountUsd].map((it) => describeAmount(it, 'dollars'));
      const title = `${person ?? 'The server'} has spent ${spent} of this month's ${amount}`;
      return need({
        kind: 'ceiling',
        id: `${person} ${state}`,
        title,
        link: '/settings?tab=limits',
        until,
        detail,
      });
    });
}

export function ceilingRoutes(core: Core): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/ceilings',
      summary: "List the server's monthly ceilings, the fullest first",
      access: 'admin',
      query: Paging,
      answer: PageOf(CeilingView),
      handle: async ({ query }) => pageOfAll(await viewOfCeilings(core), query),
    }),
  ];
}
