import { SECOND_MS } from '../../base/clock.ts';
import type { TurnRequest } from '../contract.ts';
import type { WireMessage } from '../harness-process.ts';
import { OUR_SERVER } from '../native.ts';
import { Reply } from '../reply.ts';
import type { Omens } from './failure.ts';
import type { Meter } from './meter.ts';
import type { CallUsage } from './protocol.ts';
import { Assistant, RateLimitEvent, StreamEvent, User } from './protocol.ts';
import { ASKING_TOOL } from './questions.ts';

/** The other allowances are those of one model, or of extra usage. */
const SHARED_WINDOWS = ['five_hour', 'seven_day'];

/** Turns the messages of one turn, up to its result, into events. */
export class TurnReader {
  readonly omens: Omens = { codes: [] };

  readonly #reply: Reply;
  readonly #runningTools = new Set<string>();
  #messageId = '';
  #openingUsage: CallUsage = {};

  constructor(
    readonly request: TurnRequest,
    private readonly meter: Meter,
  ) {
    this.#reply = new Reply(request.emit);
  }

  read(message: WireMessage): void {
    // A subagent's tool calls are shown, but its words are for the agent that called it.
    const isOwn = !message.parent_tool_use_id;

    if (message.type === 'stream_event' && isOwn) this.#readDelta(message);
    else if (message.type === 'assistant') this.#readAssistant(message, isOwn);
    else if (message.type === 'user') this.#readToolResults(message);
    else if (message.type === 'rate_limit_event') this.#readLimit(message);
    else if (message.type === 'system') this.#readSystem(message);
  }

  #readDelta(message: WireMessage): void {
    const { event } = StreamEvent.parse(message);
    if (event.message) {
      this.#messageId = event.message.id;
      this.#openingUsage = event.message.usage ?? {};
    }
    if (event.message?.model) this.request.emit({ type: 'model', name: event.message.model });
    if (event.usage)
      this.request.emit({ type: 'usage', ...this.meter.call(this.#openingUsage, event.usage) });
    if (event.delta?.text) this.#reply.add(this.#messageId, event.delta.text);
    if (event.delta?.thinking) this.request.emit({ type: 'thinking', text: event.delta.thinking });
    if (event.delta?.partial_json)
      this.request.emit({ type: 'tool-input', chars: event.delta.partial_json.length });
  }

  #readAssistant(wire: WireMessage, isOwn: boolean): void {
    const { error, api_error, message } = Assistant.parse(wire);
    if (isOwn) this.omens.codes = [error ?? '', api_error ?? ''];
    if (error || message.model === '<synthetic>') return;

    for (const { type, text, id, name, input } of message.content) {
      if (type === 'text' && isOwn) this.#reply.addUnlessStreamed(message.id, text);
      if (type !== 'tool_use' || name === ASKING_TOOL || name.startsWith(`mcp__${OUR_SERVER}__`)) continue;

      this.#runningTools.add(id);
      this.request.emit({ type: 'tool-start', id, name, input });
    }
  }

  #readToolResults(message: WireMessage): void {
    for (const { tool_use_id: id, content, is_error: isError } of User.parse(message).message.content) {
      if (!this.#runningTools.delete(id)) continue;

      const result =
        typeof content === 'string'
          ? content
          : content.map(({ type, text }) => text ?? `[${type}]`).join('\n');
      this.request.emit({ type: 'tool-end', id, result, isError });
    }
  }

  #readLimit(message: WireMessage): void {
    const { status, rateLimitType, isUsingOverage, unifiedWindows, ...fullest } =
      RateLimitEvent.parse(message).rate_limit_info;
    const windows = { [rateLimitType ?? '']: fullest, ...unifiedWindows };
    for (const name of SHARED_WINDOWS) {
      const { utilization, resetsAt } = windows[name] ?? {};
      if (typeof utilization !== 'number' || !resetsAt) continue;
      this.request.emit({
        type: 'window',
        name,
        usedPercent: Math.round(utilization * 100),
        resetsAt: resetsAt * SECOND_MS,
      });
    }

    const { resetsAt } = fullest;
    this.omens.limit =
      status === 'rejected'
        ? {
            resetsAt: resetsAt ? resetsAt * SECOND_MS : undefined,
            window: rateLimitType ?? '',
            isUsingOverage,
          }
        : undefined;
  }

  #readSystem({ subtype, session_id: id, content }: WireMessage): void {
    if (subtype === 'init' && typeof id === 'string') this.request.emit({ type: 'conversation', id });
    if (subtype === 'model_fallback') {
      this.request.emit({ type: 'warning', message: `Claude Code: ${content}.` });
    }
  }
}
