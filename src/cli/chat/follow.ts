import { EventSourceParserStream } from 'eventsource-parser/stream';
import type { ApprovalView, Delta, MessageView, ToolCall, TurnView } from '../../api.ts';
import { SECOND_MS, sleep, systemClock } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { type Client, findServer } from '../client.ts';
import { complain } from '../terminal.ts';

export type ChatEvent =
  | { type: 'delta'; data: Omit<Delta, 'type'> }
  | { type: 'message'; data: MessageView }
  | { type: 'turn'; data: TurnView }
  | { type: 'tool'; data: ToolCall & { turnId: string } }
  | { type: 'approval'; data: ApprovalView };

const RECONNECT_SECONDS = 60;

/** The connection to a server, which is found again if it restarts. */
export interface Connection {
  dir: string;
  client: Client;
}

export async function* follow(
  connection: Connection,
  chatId: string,
  after: number,
  signal: AbortSignal,
): AsyncGenerator<ChatEvent> {
  let lastEventId = String(after);

  while (!signal.aborted) {
    try {
      const response = await connection.client.request(
        `/api/v1/chats/${chatId}/events?after=${lastEventId}`,
        { signal },
      );
      const events = response.body
        ?.pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream());

      for await (const { id, event, data } of events ?? []) {
        lastEventId = id ?? lastEventId;
        yield { type: event, data: JSON.parse(data) } as ChatEvent;
      }
    } catch (error) {
      if (error instanceof Fault && error.code === 'unknown_chat') throw error;
    }
    if (!signal.aborted) await reconnect(connection, signal);
  }
}

async function reconnect(connection: Connection, signal: AbortSignal): Promise<void> {
  complain('\nThe connection was lost. Waiting for the server…', 'dim');

  for (let seconds = 0; seconds < RECONNECT_SECONDS && !connection.client.isPrivate; seconds++) {
    await sleep(systemClock, SECOND_MS, signal);
    const client = await findServer(connection.dir);
    if (client) connection.client = client;
    if (client || signal.aborted) return;
  }
  throw new Fault(
    'unavailable',
    'server_unreachable',
    'The server is gone. The message is kept, and will be answered after "retinue start".',
  );
}
