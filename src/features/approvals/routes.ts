import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import {
  ActionView,
  ApprovalView,
  listOpenApprovals,
  toolFingerprintOf,
  viewOfAction,
  viewOfApproval,
} from '../../core/approvals/approval.ts';
import { decide } from '../../core/approvals/decide.ts';
import { grantsOf, takeGrantBack } from '../../core/approvals/grants.ts';
import type { Core } from '../../core/core.ts';
import { agentFor } from '../../core/people/access.ts';
import { mapPage, PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';

const GrantView = z.object({
  id: z.string(),
  action: ActionView,
  isForAnyInput: z.boolean(),
  createdAt: z.iso.datetime(),
});
export type GrantView = z.infer<typeof GrantView>;

export function approvalRoutes(deps: Core): Route[] {
  const { db } = deps;

  return [
    route({
      method: 'GET',
      path: '/api/v1/approvals',
      summary: 'List the open requests for approval, oldest first',
      access: 'admin',
      query: Paging.extend({
        turn: z.string().optional().describe('Only those of the chain that this turn began'),
      }),
      answer: PageOf(ApprovalView),
      handle: async ({ query }) => mapPage(await listOpenApprovals(db, query.turn, query), viewOfApproval),
    }),

    route({
      method: 'POST',
      path: '/api/v1/approvals/:id',
      summary: 'Allow a request once, allow the same always for that agent, or deny it',
      access: 'admin',
      body: z.object({
        decision: z
          .enum(['allow', 'always', 'always-tool', 'deny'])
          .describe('always-tool allows an MCP tool with any input'),
        reason: z.string().max(2000).optional(),
      }),
      answer: ApprovalView,
      handle: async ({ user, params, body }) =>
        viewOfApproval(await db.write((tx) => decide(tx, params.id, { ...body, userId: user.id }))),
    }),

    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/grants',
      summary: 'List what an agent was allowed always',
      access: 'admin',
      query: Paging,
      answer: PageOf(GrantView),
      async handle({ user, params, query }) {
        const { id } = agentFor(deps, user, params.agent);
        const grants = await grantsOf(db, id);

        return mapPage(pageOfAll(grants, query), (grant) => ({
          id: grant.fingerprint,
          action: viewOfAction(grant.action),
          isForAnyInput: grant.fingerprint === toolFingerprintOf(JSON.parse(grant.action)),
          createdAt: isoTime(grant.createdAt),
        }));
      },
    }),

    route({
      method: 'DELETE',
      path: '/api/v1/agents/:agent/grants/:id',
      summary: 'Take a grant back',
      access: 'admin',
      async handle({ user, params }) {
        const { id } = agentFor(deps, user, params.agent);
        await db.write((tx) => takeGrantBack(tx, id, params.id));
      },
    }),
  ];
}
