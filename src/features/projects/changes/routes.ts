import * as z from 'zod';
import { isoTime } from '../../../base/clock.ts';
import { Fault } from '../../../base/errors.ts';
import type { Core } from '../../../core/core.ts';
import { agentFor, maySeeAgent } from '../../../core/people/access.ts';
import type { User } from '../../../core/people/users.ts';
import { type Page, PageOf, Paging } from '../../../db/paging.ts';
import { type Route, route } from '../../../http/route.ts';
import { ACTIVE, type Change, findChange, isActive, listChanges, titleOf } from './change.ts';
import type { Changes } from './changes.ts';
import { ChangeView, DiffQuery, DiffView, Review, Reviewed, ReviewSent } from './views.ts';

const ListQuery = Paging.extend({
  state: z
    .enum([...ChangeView.shape.state.options, 'active'])
    .optional()
    .describe('active is any that is neither merged nor discarded'),
  chat: z.string().optional().describe("A chat's id"),
});

const ACTIONS = [
  ['take', 'admin', "Put a change's branch in the user's repository"],
  ['merge', 'admin', "Merge a change into its base, in the user's repository"],
  [
    'publish',
    'admin',
    'Have a change pushed, and its pull request opened or updated. Its "publication" tells how that goes',
  ],
  ['discard', 'member', 'End a change without merging it'],
] as const;

export function changeRoutes(core: Core, changes: Changes): Route[] {
  const maySee = (user: User, { agentId, memberId }: Change): boolean =>
    user.role === 'admin' || (memberId === user.id && maySeeAgent(user, core.agents.find(agentId)));

  async function changeFor(user: User, id: string): Promise<Change> {
    const change = await findChange(core.db, id);
    if (change && maySee(user, change)) return change;
    throw new Fault(
      'not-found',
      'unknown_change',
      'There is no such change. List them with "retinue changes".',
    );
  }

  async function list(
    user: User,
    query: z.infer<typeof ListQuery>,
    agentId?: string,
  ): Promise<Page<ChangeView>> {
    const { state, chat: chatId } = query;
    const states = state && (state === 'active' ? ACTIVE : [state]);
    const memberId = user.role === 'admin' ? undefined : user.id;
    const { items, next } = await listChanges(core.db, { agentId, memberId, chatId, states }, query);
    return { items: items.filter((change) => maySee(user, change)).map(viewOf), next };
  }

  return [
    route({
      method: 'GET',
      path: '/api/v1/changes',
      summary: 'List the changes of every agent, newest first. A member sees those made for them',
      access: 'member',
      query: ListQuery,
      answer: PageOf(ChangeView),
      handle: ({ user, query }) => list(user, query),
    }),
    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/changes',
      summary: "List an agent's changes, newest first",
      access: 'member',
      query: ListQuery,
      answer: PageOf(ChangeView),
      handle: ({ user, params, query }) => list(user, query, agentFor(core, user, params.agent).id),
    }),
    route({
      method: 'GET',
      path: '/api/v1/changes/:id',
      summary: 'Get a change, after looking whether it still merges',
      access: 'member',
      answer: ChangeView,
      handle: async ({ user, params }) => viewOf(await changes.refreshed(await changeFor(user, params.id))),
    }),
    route({
      method: 'GET',
      path: '/api/v1/changes/:id/diff',
      summary: "Get a change's diff, file by file",
      access: 'member',
      query: DiffQuery,
      answer: DiffView,
      handle: async ({ user, params, query }) => changes.diff(await changeFor(user, params.id), query),
    }),
    route({
      method: 'POST',
      path: '/api/v1/changes/:id/comments',
      summary: "Send comments on a change to its agent, as one message in the change's chat",
      access: 'member',
      body: Review,
      answer: ReviewSent,
      status: 202,
      handle: async ({ user, params, body }) => changes.comment(await changeFor(user, params.id), body, user),
    }),
    ...ACTIONS.map(([action, access, summary]) =>
      route({
        method: 'POST',
        path: `/api/v1/changes/:id/${action}`,
        summary,
        access,
        body: Reviewed,
        answer: ChangeView,
        handle: async ({ user, params, body }) =>
          viewOf(await changes[action](await changeFor(user, params.id), body.head, user)),
      }),
    ),
  ];
}

export function viewOf(change: Change): ChangeView {
  const {
    id,
    agentId,
    project,
    branch,
    base,
    head,
    state,
    chatId,
    turnId,
    reviewedHead,
    takenAs,
    publication,
  } = change;
  const { commits, files, totals, conflicts } = change.summary;
  const uncommitted = (isActive(change) && change.uncommitted?.paths.map((path) => ({ path }))) || [];

  return {
    ...{ id, agentId, project, branch, base, head, state, title: titleOf(change), chatId, turnId },
    ...{ commits, files, totals, uncommitted, conflicts, reviewedHead, takenAs },
    isRevised: change.heads.length > 1,
    publication: publication && { state: publication.state, url: publication.url, error: publication.error },
    createdAt: isoTime(change.createdAt),
    updatedAt: isoTime(change.updatedAt),
  };
}
