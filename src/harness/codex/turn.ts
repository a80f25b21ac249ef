import type { TurnRequest } from '../contract.ts';
import { OUR_SERVER } from '../native.ts';
import { Reply } from '../reply.ts';
import { scriptOf } from './action.ts';
import { type Change, Delta, type Item, ItemEvent } from './protocol.ts';

/** Turns the notifications about one turn's items into events. */
export class TurnReader {
  readonly #reply: Reply;
  readonly #runningTools = new Map<string, Item>();
  /** Whether the model will be called again, with the result of a tool. */
  isMidway = false;

  constructor(readonly request: TurnRequest) {
    this.#reply = new Reply(request.emit);
  }

  /** A request to approve a patch only names it. */
  changesOf(itemId: string): Change[] | undefined {
    return this.#runningTools.get(itemId)?.changes ?? undefined;
  }

  read(method: string, params: unknown): void {
    if (method === 'item/agentMessage/delta') {
      const { itemId, delta } = Delta.parse(params);
      this.#reply.add(itemId, delta);
    } else if (method === 'item/reasoning/summaryTextDelta' || method === 'item/reasoning/textDelta') {
      this.request.emit({ type: 'thinking', text: Delta.parse(params).delta });
    } else if (method === 'item/started') {
      this.#start(ItemEvent.parse(params).item);
    } else if (method === 'item/completed') {
      this.#complete(ItemEvent.parse(params).item);
    }
  }

  /** Codex may answer while a command goes on in the background. Its call must not seem to run for ever. */
  finish(): void {
    for (const id of this.#runningTools.keys()) {
      this.request.emit({
        type: 'tool-end',
        id,
        result: 'It was still running when the turn ended.',
        isError: false,
      });
    }
  }

  #start(item: Item): void {
    const call = callOf(item);
    this.isMidway = call !== undefined;
    if (!call || item.server === OUR_SERVER) return;

    this.#runningTools.set(item.id, item);
    this.request.emit({ type: 'tool-start', id: item.id, ...call });
  }

  #complete(item: Item): void {
    if (item.type === 'agentMessage') this.#reply.addUnlessStreamed(item.id, item.text ?? '');
    if (!this.#runningTools.delete(item.id)) return;

    const isError = item.status === 'failed' || item.status === 'declined';
    const content = item.result?.content.map(({ type, text }) => text ?? `[${type}]`).join('\n');
    const result = item.aggregatedOutput ?? item.error?.message ?? content ?? item.query ?? item.status ?? '';
    this.request.emit({ type: 'tool-end', id: item.id, result, isError });
  }
}

function callOf(item: Item): { name: string; input: unknown } | undefined {
  switch (item.type) {
    case 'commandExecution':
      return { name: 'shell', input: { command: scriptOf(item.command ?? '') } };
    case 'fileChange':
      return { name: 'apply_patch', input: { changes: item.changes } };
    case 'mcpToolCall':
      return { name: `mcp__${item.server}__${item.tool}`, input: item.arguments };
    case 'webSearch':
      return { name: 'web_search', input: { query: item.query } };
    case 'imageView':
      return { name: 'view_image', input: { path: item.path } };
    default:
      return undefined;
  }
}
