import type { TurnView } from '../../api.ts';
import { SECOND_MS } from '../../base/clock.ts';
import type { Client } from '../client.ts';
import { complain } from '../terminal.ts';
import { ApprovalPrompts } from './approval-prompts.ts';
import { type Connection, follow } from './follow.ts';
import { ReplyPrinter } from './reply-printer.ts';

/** A hold or a pause changes no turn, and so has no event in the chat. */
const LOOK_EVERY_MS = SECOND_MS;

/** One chat in a terminal: sends a message and shows its turn to the end. */
export class Exchange {
  readonly #connection: Connection;

  constructor(
    dir: string,
    client: Client,
    private readonly agentId: string,
    public chatId: string | undefined,
  ) {
    this.#connection = { dir, client };
  }

  /** Returns whether the message was answered. Ctrl+C cancels it. */
  async ask(text: string): Promise<boolean> {
    const { client } = this.#connection;
    this.chatId ??= (await client.post<{ id: string }>(`/api/v1/agents/${this.agentId}/chats`)).id;

    const path = `/api/v1/chats/${this.chatId}/messages`;
    const { lastEventId } = await client.get<{ lastEventId: number }>(`${path}?limit=1&order=newest`);
    const { turnId } = await client.post<{ turnId: string }>(path, { text });
    return this.#watch(this.chatId, turnId, lastEventId);
  }

  async #watch(chatId: string, turnId: string, after: number): Promise<boolean> {
    const connection = this.#connection;
    const leave = new AbortController();
    const printer = new ReplyPrinter(turnId);
    const approvals = new ApprovalPrompts(connection, printer);

    const cancel = (): void => {
      connection.client.post(`/api/v1/turns/${turnId}/cancel`).catch(() => leave.abort());
    };
    const timer = setInterval(
      () => printer.isQueued && void this.#look(turnId, printer, leave),
      LOOK_EVERY_MS,
    );
    process.once('SIGINT', cancel);

    try {
      for await (const event of follow(connection, chatId, after, leave.signal)) {
        printer.show(event);
        if (event.type === 'approval') approvals.show(event.data);
        if (event.type === 'turn' && event.data.id === turnId && event.data.endedAt) {
          return event.data.state === 'answered';
        }
      }
      return false;
    } finally {
      leave.abort();
      approvals.close();
      printer.endLine();
      clearInterval(timer);
      process.off('SIGINT', cancel);
    }
  }

  async #look(turnId: string, printer: ReplyPrinter, leave: AbortController): Promise<void> {
    const { client } = this.#connection;
    const turn = await client.get<TurnView>(`/api/v1/turns/${turnId}`).catch(() => undefined);
    if (!turn?.waitingFor || leave.signal.aborted) return;

    printer.showWait(turn.waitingFor);
    // Nothing would ever come of waiting on a server that exists only for this command.
    if (client.isPrivate && ['hold', 'paused', 'archived', 'budget'].includes(turn.waitingFor.kind)) {
      complain('The message is kept, and will be answered by "retinue start" once that is mended.');
      leave.abort();
    }
  }
}
