import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { clip } from '../../base/text.ts';
import type { Core } from '../../core/core.ts';
import { maySeeErrand } from '../../core/errands/access.ts';
import { type Errand, isOpen, listErrands, openErrands } from '../../core/errands/errand.ts';
import { turnFor } from '../../core/people/access.ts';
import { type Turn, viewOfTurn, WaitingFor } from '../../core/turns/turn.ts';
import { PageOf, Paging } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import { turnsOfDelegation } from './delegate.ts';

const MESSAGE_CHARS = 2000;

const DelegationView = z
  .object({
    id: z.string().describe("Also that of the teammate's chat"),
    agentId: z.string().describe('The agent that handed it over'),
    origin: z
      .object({ chatId: z.string(), turnId: z.string() })
      .describe('Cancel this turn to stop all the work'),
    teammate: z.object({ id: z.string(), name: z.string() }),
    turnId: z.string().describe("The teammate's latest turn. Cancel it to stop this part alone"),
    message: z.string().describe('Its beginning'),
    state: z.string().describe('queued, running, waiting, answered, failed, cancelled or withdrawn'),
    waitingFor: WaitingFor.nullable().describe("As a turn's. Its kind may also be question or delegation"),
    error: z.string().nullable(),
    createdAt: z.iso.datetime(),
    endedAt: z.iso.datetime().nullable(),
  })
  .meta({ id: 'Delegation' });
export type DelegationView = z.infer<typeof DelegationView>;

export function delegationRoutes(core: Core): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/delegations',
      summary: 'List the work that agents have handed to teammates and that has not ended, oldest first',
      access: 'member',
      query: Paging.extend({
        turn: z.string().optional().describe('Lists all that this turn handed over instead, ended or not'),
      }),
      answer: PageOf(DelegationView),
      async handle({ user, query }) {
        const turn = query.turn === undefined ? undefined : await turnFor(core, user, query.turn);
        const match = turn
          ? { chatId: turn.chatId, turnId: turn.id }
          : { state: 'open' as const, userId: user.role === 'admin' ? undefined : user.id };

        const { items, next } = await listErrands(core.db, { ...match, kind: 'delegation' }, query);
        const visible = items.filter((errand) => turn || maySeeErrand(core, user, errand));
        return { items: await Promise.all(visible.map((errand) => viewOf(core, errand))), next };
      },
    }),
  ];
}

async function viewOf(core: Core, delegation: Errand): Promise<DelegationView> {
  const { id, agentId, chatId, turnId, teammateId, respondent, state } = delegation;
  const turns = await turnsOfDelegation(core.db, delegation);
  const turn = turns.find(({ endedAt }) => endedAt === null) ?? turns.at(-1);

  return {
    id,
    agentId,
    origin: { chatId, turnId },
    teammate: { id: teammateId ?? '', name: respondent ?? '' },
    turnId: turn?.id ?? '',
    message: clip(delegation.text, MESSAGE_CHARS),
    ...(isOpen(delegation) ? await progressOf(core, id, turn) : { state, waitingFor: null }),
    error: state === 'answered' ? null : delegation.result,
    createdAt: isoTime(delegation.createdAt),
    endedAt: isoTime(delegation.endedAt),
  };
}

async function progressOf(
  { db, gate }: Core,
  chatId: string,
  turn: Turn | undefined,
): Promise<Pick<DelegationView, 'state' | 'waitingFor'>> {
  if (turn?.endedAt === null) {
    const { state, waitingFor } = gate.explain(viewOfTurn(turn));
    return { state, waitingFor };
  }

  const errands = await openErrands(db, { chatId });
  const [kind, message] = errands.some((errand) => errand.kind === 'question')
    ? ['question', 'Waiting for the answer to its question.']
    : ['delegation', `Waiting for ${errands.map(({ respondent }) => respondent).join(', ')}.`];
  return { state: 'waiting', waitingFor: { kind, message, until: null } };
}
