import type { Delta, ListedMessage, MessageView, ToolCall, TurnView } from '../../../../src/api.ts';
import type { ChatEvent } from '../../live/protocol.ts';

/** A turn with all that belongs to it, or a message that has no turn. Applying anything twice changes nothing. */
export interface Exchange {
  id: string;
  position: number;
  /** Both are missing if the turn is another chat's, as a reminder's is, or is on a page that has not been read. */
  turn?: TurnView;
  question?: MessageView;
  /** Later messages that its reply answers too. Only `withSteers` sets it. */
  steers?: MessageView[];
  reply?: MessageView;
  notices: MessageView[];
  toolCalls: ToolCall[];
  /** What the latest attempt has said so far. */
  attempt: number;
  text: string;
  thinking: string;
}

export function holds(
  { id, question, steers = [], reply, notices }: Exchange,
  soughtId: string | undefined,
): boolean {
  return (
    !!soughtId &&
    (id === soughtId ||
      [question, ...steers, reply, ...notices].some(
        (message) => message?.id === soughtId || message?.turnId === soughtId,
      ))
  );
}

/** Moves each message that steered a turn to stand before the reply that answered it. */
export function withSteers(exchanges: Exchange[]): Exchange[] {
  return exchanges.reduce((all, { id, turn, question }) => {
    const host = turn?.state === 'answered' && all.find((other) => other.id === turn.seenBy);
    if (!host || !question) return all;

    const steered = { ...host, steers: [...(host.steers ?? []), question] };
    return all.filter((other) => other.id !== id).map((other) => (other === host ? steered : other));
  }, exchanges);
}

/** Sorts a turn's notices into those that still hold, and those of tries that it has left behind. */
export function noticesOf({ turn, reply, notices }: Exchange): {
  standing: MessageView[];
  past: MessageView[];
} {
  const failure = notices.findLast(({ setback }) => setback === 'failure');
  // A failed turn shows its own error, with a way to retry. One of another chat has only its notice.
  const current = turn?.state === 'failed' || !(turn || reply) ? failure : undefined;
  // Likewise a turn that still waits says why itself, and that try is not yet an earlier one.
  const wait = turn?.state === 'queued' ? notices.findLast(({ setback }) => setback) : undefined;
  const isPast = (notice: MessageView): boolean =>
    notice !== current && !(notice === wait && notice.setback === 'wait');

  return {
    standing: notices.filter((notice) => !notice.setback || (notice === current && !turn)),
    past: notices.filter((notice) => notice.setback && isPast(notice)),
  };
}

/** What is already known of a turn came from its events, and is newer than a page. */
export function withPage(exchanges: Exchange[], messages: ListedMessage[]): Exchange[] {
  return messages.reduce(
    (all, { turn, position, ...message }) =>
      change(all, message.turnId ?? message.id, position, (earlier) => {
        const exchange = withMessage(earlier, message);
        if (!turn || earlier.turn) return exchange;

        const toolCalls = [...turn.toolCalls, ...exchange.toolCalls].reduce<ToolCall[]>(withItem, []);
        const hasText = exchange.attempt >= turn.attempt;
        return {
          ...withTurn(exchange, turn),
          toolCalls,
          text: hasText ? exchange.text : (turn.partialText ?? ''),
        };
      }),
    exchanges,
  );
}

export function withEvent(exchanges: Exchange[], event: ChatEvent): Exchange[] {
  const position = event.id ?? (exchanges.at(-1)?.position ?? 0) + 1;

  switch (event.type) {
    case 'message':
      return change(exchanges, event.data.turnId ?? event.data.id, position, (exchange) =>
        withMessage(exchange, event.data),
      );
    case 'turn':
      return change(exchanges, event.data.id, position, (exchange) => withTurn(exchange, event.data));
    case 'tool':
      return change(exchanges, event.data.turnId, position, (exchange) => ({
        ...exchange,
        toolCalls: withItem(exchange.toolCalls, event.data),
      }));
    case 'delta':
    case 'thinking':
      return change(exchanges, event.data.turnId, position, (exchange) =>
        withDelta(exchange, { type: event.type, ...event.data }),
      );
    default:
      return exchanges;
  }
}

function change(
  exchanges: Exchange[],
  id: string,
  position: number,
  edit: (exchange: Exchange) => Exchange,
): Exchange[] {
  const index = exchanges.findLastIndex((exchange) => exchange.id === id);
  const earlier = exchanges[index];
  const changed = edit(
    earlier ?? { id, position, notices: [], toolCalls: [], attempt: 0, text: '', thinking: '' },
  );

  const all = earlier ? exchanges.with(index, changed) : [...exchanges, changed];
  return changed.position === earlier?.position ? all : all.sort((a, b) => a.position - b.position);
}

function withMessage(exchange: Exchange, message: MessageView): Exchange {
  if (message.role === 'user') return { ...exchange, question: message };
  if (message.role === 'agent') return { ...exchange, reply: message, text: '' };
  return { ...exchange, notices: withItem(exchange.notices, message) };
}

function withTurn(exchange: Exchange, turn: TurnView): Exchange {
  return { ...atAttempt(exchange, turn.attempt), turn, position: turn.position };
}

/** A new attempt starts its reply over. */
function atAttempt(exchange: Exchange, attempt: number): Exchange {
  return attempt > exchange.attempt ? { ...exchange, attempt, text: '', thinking: '' } : exchange;
}

/** After a reconnection the text comes again from its start. What agrees with it stays on the screen. */
function withDelta(earlier: Exchange, { type, attempt, offset, text }: Delta): Exchange {
  const exchange = atAttempt(earlier, attempt);
  const field = type === 'delta' ? 'text' : 'thinking';
  const known = exchange[field];

  if (attempt < exchange.attempt || offset > known.length || known.startsWith(text, offset)) return exchange;
  return { ...exchange, [field]: known.slice(0, offset) + text };
}

function withItem<Item extends { id: string }>(items: Item[], item: Item): Item[] {
  const index = items.findIndex(({ id }) => id === item.id);
  return index === -1 ? [...items, item] : items.with(index, item);
}
