import { type CancelTimer, SECOND_MS } from '../../base/clock.ts';
import type { Redactor } from '../../base/redactor.ts';
import { RedactedStream } from '../../base/redactor.ts';
import { replayOf } from '../chats/events.ts';
import { postNotice, postNoticeOnce } from '../chats/messages.ts';
import { saveToolCall, type ToolCall } from '../chats/tool-calls.ts';
import type { Tx } from '../../db/database.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import type { HarnessEvent, Usage } from '../../harness/contract.ts';
import { fence, StaleAttempt } from '../turns/fence.ts';
import { type Turn, updateTurn } from '../turns/turn.ts';
import { addUsage, recordUsage } from '../spend/ledger.ts';
import { LiveText } from './live-text.ts';

export const MAX_REPLY_BYTES = 4 * 2 ** 20;
const CHECKPOINT_MS = SECOND_MS;

type Entry = (tx: Tx, turn: Turn) => Promise<unknown>;

/** What an attempt has produced so far. Text streams from memory; the rest is written in order, as it comes. */
export class Progress {
  readonly reply: LiveText;
  /** The harness's id for the conversation, once it has given one. */
  conversationId: string | null = null;
  hasCalledTools = false;
  /** Where the final message begins in the reply, so far. */
  finalOffset = 0;
  /** Whether the harness has said nothing since it last called a tool. */
  isMidway = false;

  readonly #thinking: LiveText;
  readonly #runningCalls = new Map<string, ToolCall>();
  readonly #unsubscribe: () => void;

  readonly #unsaved: Entry[] = [];
  #unsavedUsage: Usage | null = null;
  #saving = Promise.resolve();
  #cancelCheckpoint: CancelTimer | undefined;
  #hasOutputTokens = false;
  #hasMessages = false;
  #isClosed = false;

  constructor(
    private readonly deps: StoreDeps & { redactor: Redactor },
    private readonly turn: Turn,
    private readonly onStale: () => void,
  ) {
    this.reply = new LiveText(deps.db, turn, 'delta', new RedactedStream(deps.redactor));
    this.#thinking = new LiveText(deps.db, turn, 'thinking', new RedactedStream(deps.redactor));
    this.#unsubscribe = deps.db.subscribe(replayOf(turn.chatId), () => {
      this.#thinking.replay();
      this.reply.replay();
    });
  }

  get isToolRunning(): boolean {
    return this.#runningCalls.size > 0;
  }

  /** Whether the model has put out anything, which is then paid for. */
  get hasOutput(): boolean {
    return this.hasCalledTools || this.#hasOutputTokens || this.reply.bytes + this.#thinking.bytes > 0;
  }

  add(event: HarnessEvent): void {
    if (this.#isClosed) return;

    switch (event.type) {
      case 'text':
        this.reply.append(event.text);
        this.#planCheckpoint();
        break;
      case 'message':
        this.reply.endMessage();
        if (this.isMidway) this.finalOffset = this.reply.text.length;
        this.isMidway = false;
        this.#hasMessages = true;
        break;
      case 'thinking':
        if (this.#thinking.bytes < MAX_REPLY_BYTES) this.#thinking.append(event.text);
        break;
      case 'tool-start':
        this.hasCalledTools = true;
        // All that a plain program prints is one message, whenever it calls its tools.
        this.isMidway = this.#hasMessages;
        // A harness may use the same ids again in the next attempt.
        this.#runningCalls.set(event.id, {
          id: `${this.turn.fence}-${event.id}`,
          name: event.name,
          state: 'running',
          arguments: event.input,
          result: null,
        });
        this.changeCall(event.id, {});
        break;
      case 'tool-end':
        this.changeCall(event.id, { state: event.isError ? 'failed' : 'done', result: event.result });
        this.#runningCalls.delete(event.id);
        break;
      case 'usage':
        this.#hasOutputTokens ||= event.outputTokens > 0;
        this.#unsavedUsage = addUsage(this.#unsavedUsage, event);
        this.#planCheckpoint();
        break;
      case 'conversation':
        this.conversationId = event.id;
        break;
      case 'warning':
        this.warn(event.message);
    }
  }

  changeCall(id: string, changes: Partial<ToolCall>): void {
    const call = this.#runningCalls.get(id);
    if (!call) return;

    const changed = this.deps.redactor.value({ ...call, ...changes });
    this.#record((tx, turn) => saveToolCall(tx, turn, changed));
  }

  notice(text: string): void {
    this.#record((tx, turn) => postNotice(tx, turn, this.deps.redactor.error(text)));
  }

  /** A notice that is not repeated: by later attempts or, from a position on, by later turns. */
  warn(text: string, since?: number): void {
    this.#record((tx, turn) => postNoticeOnce(tx, turn, this.deps.redactor.error(text), since));
  }

  /** Resolves once a write of everything so far has been tried. */
  saved(): Promise<void> {
    return this.#saving;
  }

  /** Takes no more. What is still unsaved is left for `saveRest`. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#cancelCheckpoint?.();
    for (const text of [this.reply, this.#thinking]) {
      text.endMessage();
      text.flush();
    }
    await this.#saving;
    this.#unsubscribe();
  }

  /** For the transaction that ends the attempt. Returns the turn as it then is. */
  async saveRest(tx: Tx, turn: Turn): Promise<Turn> {
    for (const entry of this.#unsaved) await entry(tx, turn);
    return this.saveUsage(tx, turn);
  }

  saveUsage(tx: Tx, turn: Turn): Promise<Turn> {
    return recordUsage(tx, turn, this.#unsavedUsage);
  }

  #planCheckpoint(): void {
    this.#cancelCheckpoint ??= this.deps.clock.after(CHECKPOINT_MS, () => {
      this.#cancelCheckpoint = undefined;
      this.#record((tx, turn) => updateTurn(tx, turn, { partialText: this.reply.text }));
    });
  }

  #record(entry: Entry): void {
    if (this.#isClosed) return;
    this.#unsaved.push(entry);
    this.#saving = this.#saving.then(() => this.#save());
  }

  /** What cannot be written now stays in memory for the next write, so an outage does not fail the attempt. */
  async #save(): Promise<void> {
    const entries = [...this.#unsaved];
    if (entries.length === 0) return;

    const usage = this.#unsavedUsage;
    this.#unsavedUsage = null;
    try {
      await this.deps.db.write(async (tx) => {
        const turn = await fence(tx, this.turn);
        for (const entry of entries) await entry(tx, turn);
        await recordUsage(tx, turn, usage);
      });
      this.#unsaved.splice(0, entries.length);
    } catch (error) {
      if (usage) this.#unsavedUsage = addUsage(this.#unsavedUsage, usage);
      if (error instanceof StaleAttempt) this.onStale();
      else this.deps.log.error("A turn's progress could not be saved yet", error);
    }
  }
}
