import pLimit from 'p-limit';
import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { clip, storable } from '../../base/text.ts';
import { findChat } from '../../core/chats/chats.ts';
import { questionOf, questionsUpTo, replyTo } from '../../core/chats/messages.ts';
import { toolCallsOf } from '../../core/chats/tool-calls.ts';
import type { Core } from '../../core/core.ts';
import { turnFor } from '../../core/people/access.ts';
import { type User, userById } from '../../core/people/users.ts';
import { isReport, type Turn } from '../../core/turns/turn.ts';
import { type Route, route } from '../../http/route.ts';
import { dropMarks } from './marks.ts';

const MOST_MESSAGES = 10;
const NAME_CHARS = 60;
const REPLY_CHARS = 500;

const Text = z.string().transform(storable);
const Texts = z.array(Text).max(100);

const CaseDraft = z.object({
  name: z.string(),
  messages: z.array(z.string()).describe('The messages that led to the reply, oldest first'),
  reply: z.string().describe('Its beginning'),
  isWakeUp: z.boolean(),
  isQuiet: z.boolean(),
  calls: z.array(z.string()).describe('The tools that it called'),
  privateTo: z.string().nullable().describe('Whose words these are, if not yours'),
});
export type CaseDraft = z.infer<typeof CaseDraft>;

const NewCase = z.strictObject({
  name: Text,
  say: Texts.or(Text).optional(),
  wake: Text.optional(),
  expect: z.strictObject({
    contains: Texts.optional(),
    lacks: Texts.optional(),
    calls: Texts.optional(),
    quiet: z.boolean().optional(),
    judge: Text.optional(),
  }),
  mayShare: z
    .boolean()
    .optional()
    .describe("Needed for someone else's exchange: the case holds nothing private"),
});

export function saveRoutes(core: Core): Route[] {
  const { db, agents, config } = core;
  // Each save reads the file that the last one wrote.
  const inOrder = pLimit(1);

  /** A test file is read by more people than a chat is: by all who have the repository. */
  async function privateTo(user: User, turn: Turn): Promise<string | null> {
    const chat = await findChat(db, turn.replyChatId);
    const personId = chat?.ownerId ?? turn.userId;
    if (personId === user.id || (personId === null && chat?.kind === 'goal')) return null;
    return (await userById(db, personId))?.name ?? 'someone else';
  }

  return [
    route({
      method: 'GET',
      path: '/api/v1/turns/:id/case',
      summary: 'Draft a test case from an exchange',
      access: 'admin',
      answer: CaseDraft,
      async handle({ params, user }) {
        const turn = await turnFor(core, user, params.id);
        const message = await questionOf(db, turn);
        const calls = (await toolCallsOf(db, [turn.id])).get(turn.id) ?? [];
        const owner = await privateTo(user, turn);
        return {
          // A name is printed wherever the tests run.
          name: owner ? '' : clip(message.replace(/\s+/g, ' ').trim(), NAME_CHARS),
          messages: turn.source === 'person' ? await questionsUpTo(db, turn, MOST_MESSAGES) : [message],
          reply: clip(await replyTo(db, turn), REPLY_CHARS),
          isWakeUp: isReport(turn),
          isQuiet: !!turn.isQuiet,
          calls: [...new Set(calls.map(({ name }) => name))],
          privateTo: owner,
        };
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/turns/:id/case',
      summary: "Add a case to the test file of the turn's agent, and dismiss the turn's marks",
      access: 'admin',
      body: NewCase,
      answer: z.object({ file: z.string(), line: z.int() }),
      status: 201,
      async handle({ params, body: { mayShare, ...fields }, user }) {
        const turn = await turnFor(core, user, params.id);
        const owner = await privateTo(user, turn);
        if (owner && !mayShare) {
          const message = `This exchange is private to ${owner}, and whoever has the project's files can read a test. Take out what is private, and confirm that you have.`;
          throw new Fault('conflict', 'private_exchange', message);
        }

        const { name, path, isArchived } = agents.require(turn.agentId);
        if (isArchived)
          throw new Fault(
            'conflict',
            'agent_archived',
            `The book of ${name} is gone. Put ${path} back first.`,
          );

        const { appendCase } = await import('./append.ts');
        const saved = await inOrder(() => appendCase(config.projectDir, path, fields));
        await db.write((tx) => dropMarks(tx, { turnId: turn.id }));
        return saved;
      },
    }),
  ];
}
