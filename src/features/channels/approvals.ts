import { Fault } from '../../base/errors.ts';
import { fenced } from '../../base/fenced.ts';
import { paragraphs } from '../../base/text.ts';
import { type ActionView, type Approval, viewOfAction } from '../../core/approvals/approval.ts';
import { decide } from '../../core/approvals/decide.ts';
import type { Core } from '../../core/core.ts';
import { userById } from '../../core/people/users.ts';
import { heldUpBy } from '../../core/turns/task.ts';
import type { Turn } from '../../core/turns/turn.ts';
import type { Tx } from '../../db/database.ts';
import { homesOf, nearest } from './bindings.ts';
import { literal } from './letters.ts';
import { type Answerer, ask, settle } from './prompts.ts';

const CHOICES = { allow: 'Allow once', always: 'Always allow', deny: 'Deny' };

/** Nobody should allow what they were not shown, so a longer action is left to the app. */
const MAX_SHOWN_CHARS = 10_000;

/** Asks each admin in private, at the bots of the agents that wait or, if their books name the admin, at any. */
export async function askAdmins(tx: Tx, core: Core, approval: Approval, turn: Turn): Promise<void> {
  const { root, agentIds } = await heldUpBy(tx, turn);
  const agent = core.agents.require(turn.agentId);
  const named = agentIds.flatMap((id) => core.agents.require(id).definition.notify);

  const action = exactly(viewOfAction(approval.action));
  const isShown = action.length <= MAX_SHOWN_CHARS;
  const title = `${agent.name} asks for approval`;
  const text = paragraphs(
    `**${literal(title)}**`,
    isShown ? action : 'The action is too long to show here.',
    `In the app: <${core.url()}/chats/${root.chatId}>`,
  );

  const homes = await homesOf(tx, core.agents);
  for (const userId of new Set(homes.map((home) => home.userId))) {
    const user = await userById(tx, userId);
    if (user?.role !== 'admin') continue;

    const isNamed = named.some(({ address }) => address === `@${user.name}`);
    for (const home of nearest(homes, userId, agentIds, isNamed)) {
      const choices = isShown ? CHOICES : { deny: CHOICES.deny };
      await ask(tx, home, `approval:${approval.id}`, { title, text, isForAdmins: true }, choices);
    }
  }
}

function exactly({ kind, tool, command, paths = [], diff, host, input }: ActionView): string {
  const [verb, ...details] = {
    command: ['run', command],
    edit: ['change', paths.join('\n'), diff],
    read: ['read', paths.join('\n')],
    network: ['reach', host],
  }[kind] ?? ['use', tool, JSON.stringify(input, null, 2)];

  return paragraphs(`It wants to ${verb}:`, ...details.map((detail) => detail && fenced(revealed(detail))));
}

/** A character that cannot be seen could hide or reorder what is asked for. */
function revealed(text: string): string {
  return text.replace(/[^\P{C}\n\t]/gu, (sign) => `\\u{${sign.codePointAt(0)?.toString(16)}}`);
}

export const answerApproval: Answerer = async (tx, _, user, id, decision) => {
  if (user.role !== 'admin') throw new Fault('forbidden', 'admins_only', 'Only an admin can decide this.');
  if (decision !== 'allow' && decision !== 'always' && decision !== 'deny') {
    throw new Fault('invalid', 'invalid_decision', 'This button is not known. Decide it in the app.');
  }

  await decide(tx, id, { decision, userId: user.id });
  return decision === 'deny' ? 'Denied.' : 'Allowed.';
};

export async function closeApproval(tx: Tx, { id, state, decidedBy }: Approval): Promise<void> {
  const name = (await userById(tx, decidedBy))?.name ?? 'an admin';
  const outcome = state === 'withdrawn' ? 'No longer needed.' : `This was ${state} by ${name}.`;
  await settle(tx, `approval:${id}`, `**${literal(outcome)}**`);
}
