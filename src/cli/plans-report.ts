import type { MessageView, Page, TurnView } from '../api.ts';
import { sleep, systemClock } from '../base/clock.ts';
import { Fault } from '../base/errors.ts';
import type { Client } from './client.ts';
import { complain, say } from './terminal.ts';

const POLL_MS = 200;

/** Waits for a wake-up, and prints its report alone on standard output. Leaving early does not stop the turn. */
export async function sayReport(client: Client, turnId: string): Promise<void> {
  const turn = await awaitEnd(client, turnId);
  if (turn.state !== 'answered') {
    const message = turn.error?.message ?? 'The wake-up was cancelled before it had a report.';
    throw new Fault('unavailable', 'plan_failed', message);
  }
  if (turn.isQuiet) return complain('The agent had nothing to report.', 'dim');

  const path = `/api/v1/chats/${turn.chatId}/messages?order=newest`;
  const { items } = await client.get<Page<MessageView>>(path);
  for (const { role, text } of items.filter((message) => message.turnId === turnId).reverse()) {
    if (role === 'agent') say(text);
    else if (role === 'notice') complain(text, 'yellow');
  }
}

async function awaitEnd(client: Client, turnId: string): Promise<TurnView> {
  for (let told = ''; ; ) {
    await sleep(systemClock, POLL_MS);
    const turn = await client.get<TurnView>(`/api/v1/turns/${turnId}`);
    if (turn.endedAt) return turn;

    const why = turn.waitingFor?.message ?? told;
    if (why !== told) complain(why, 'yellow');
    told = why;
  }
}
