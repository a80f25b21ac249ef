import { count, paragraphs } from '../../base/text.ts';
import type { Core } from '../../core/core.ts';
import type { User } from '../../core/people/users.ts';
import { openMessagesOf } from '../../core/turns/queries.ts';
import { stopChat } from '../../core/turns/stop-chat.ts';
import { type Turn, viewOfTurn } from '../../core/turns/turn.ts';
import type { Tx } from '../../db/database.ts';
import { bindingsAt, type Destination, leaveChat } from './bindings.ts';
import type { Command } from './channel.ts';
import { literal, postLetter, tell } from './letters.ts';
import type { Station } from './station.ts';

/** Carries out a person's command, and answers it. None calls a model. */
export async function obey(
  tx: Tx,
  { core, bot }: Station,
  command: Command,
  at: Destination,
  user: User,
): Promise<void> {
  const { name, definition } = core.agents.require(at.agentId);

  switch (command) {
    case 'new':
      await leaveChat(tx, at);
      return tell(tx, at, 'Your next message begins a new chat. The earlier one stays in the app.');

    case 'stop': {
      const stopped: boolean[] = [];
      for (const { chatId } of await bindingsAt(tx, at)) stopped.push(await stopChat(tx, chatId));
      return tell(tx, at, stopped.includes(true) ? 'Stopped.' : 'There is nothing to stop.');
    }

    case 'status':
      return tell(tx, at, `You are ${user.name}. ${describeWork(core, name, at, await openTurnsAt(tx, at))}`);

    default: {
      const greeting = definition.profile.greeting ?? literal(`This is ${name}. Write a message to begin.`);
      const sign = bot.commandSign ?? '/';
      const help = `\`${sign}new\` begins a new chat, \`${sign}stop\` stops the work under way, and \`${sign}status\` says what is going on.`;
      await postLetter(tx, at, { title: `A message from ${name}`, text: paragraphs(greeting, help) });
    }
  }
}

async function openTurnsAt(tx: Tx, at: Destination): Promise<Turn[]> {
  const chatIds = new Set((await bindingsAt(tx, at)).map(({ chatId }) => chatId));
  return (await openMessagesOf(tx, at.agentId)).filter(({ chatId }) => chatIds.has(chatId));
}

function describeWork(
  { gate }: Core,
  name: string,
  { agentId }: Destination,
  [first, ...rest]: Turn[],
): string {
  if (!first) return gate.blockerOf(agentId)?.message ?? `${name} has no message of this chat to answer.`;

  const doing = gate.explain(viewOfTurn(first)).waitingFor?.message ?? `${name} is working on a reply.`;
  return rest.length > 0 ? `${doing} It has ${count(rest.length, 'more message')} to answer.` : doing;
}
