import { type CancelTimer, SECOND_MS } from '../../base/clock.ts';
import type { Redactor } from '../../base/redactor.ts';
import { RedactedStream } from '../../base/redactor.ts';
import type { Tx } from '../../db/database.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import { capabilitiesOf } from '../../harness/capabilities.ts';
import type { HarnessEvent, Usage } from '../../harness/contract.ts';
import { replayOf } from '../chats/events.ts';
import { postNotice, postNoticeOnce } from '../chats/messages.ts';
import { saveToolCall, type ToolCall } from '../chats/tool-calls.ts';
import { Tab } from '../spend/tab.ts';
import { noteWindow } from '../spend/windows.ts';
import { fence, StaleAttempt } from '../turns/fence.ts';
import { type Turn, updateTurn } from '../turns/turn.ts';
import { Denials } from './denials.ts';
import type { Assignment } from './live-attempt.ts';
import { LiveText } from './live-text.ts';

export const MAX_REPLY_BYTES = 4 * 2 ** 20;
const CHECKPOINT_MS = SECOND_MS;

type Entry = (tx: Tx, turn: Turn) => Promise<unknown>;

/** What an attempt has produced so far. Text streams from memory; the rest is written in order, as it comes. */
export class Progress {
  readonly reply: LiveText;
  readonly denials = new Denials();
  /** The harness's id for the conversation, once it has given one. */
  conversationId: string | null = null;
  /** The model that is answering, once the harness has said. */
  model: string | null = null;
  hasCalledTools = false;
  /** Where the final message begins in the reply, so far. */
  finalOffset = 0;
  /** Whether the harness has said nothing since it last called a tool. */
  isMidway = false;
  /** Whether its calls go through the gateway. What the harness says of them would then count twice. */
  isMetered = false;
  /** Whether the provider has taken any of those. A harness may have much to say of calls that were all refused. */
  hasPaidCalls = false;

  readonly #thinking: LiveText;
  readonly #runningCalls = new Map<string, ToolCall>();
  readonly #unsubscribe: () => void;

  readonly #unsaved: Entry[] = [];
  readonly #tab: Tab;
  readonly #turn: Turn;
  #saving = Promise.resolve();
  #cancelCheckpoint: CancelTimer | undefined;
  #hasOutputTokens = false;
  #hasMessages = false;
  #isClosed = false;

  constructor(
    private readonly deps: StoreDeps & { redactor: Redactor },
    private readonly assignment: Assignment,
    private readonly onStale: () => void,
  ) {
    const { turn, chat, tariff } = assignment;
    this.#tab = new Tab(turn, chat.originAgentId ?? chat.agentId, tariff);
    this.#turn = turn;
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
    if (this.isMetered) return this.hasPaidCalls;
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
        this.#planCheckpoint();
        break;
      case 'tool-input':
        this.#planCheckpoint();
        break;
      case 'tool-start':
        this.hasCalledTools = true;
        // All that a plain program prints is one message, whenever it calls its tools.
        this.isMidway = this.#hasMessages;
        // A harness may use the same ids again in the next attempt.
        this.#runningCalls.set(event.id, {
          id: `${this.#turn.fence}-${event.id}`,
          name: event.name,
          state: 'running',
          arguments: event.input,
          result: null,
        });
        this.changeCall(event.id, {});
        break;
      case 'tool-end':
        this.#endCall(event);
        this.#planCheckpoint();
        break;
      case 'usage':
        if (!this.isMetered) this.meter(event);
        break;
      case 'window':
        this.record((tx) => noteWindow(tx, this.assignment.tariff.account, event));
        break;
      case 'model':
        this.model = event.name;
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
    this.record((tx, turn) => saveToolCall(tx, turn, changed));
  }

  notice(text: string): void {
    this.record((tx, turn) => postNotice(tx, turn, this.deps.redactor.error(text)));
  }

  /** A notice that is not repeated: by later attempts or, from a position on, by later turns. */
  warn(text: string, since?: number): void {
    this.record((tx, turn) => postNoticeOnce(tx, turn, this.deps.redactor.error(text), since));
  }

  /** Resolves once a write of everything so far has been tried. */
  saved(): Promise<void> {
    return this.#saving;
  }

  /** Resolves once the calls so far are in the ledger, and says whether they are. */
  async booked(): Promise<boolean> {
    const { reported, booked } = this.#tab;
    if (booked < reported) this.#saveSoon();

    await this.#saving;
    return this.#tab.booked >= reported;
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
    await this.#tab.open();
    this.#unsubscribe();
  }

  /** This and `saveRest` are for the transaction that ends the attempt. */
  bookRest(tx: Tx, turn: Turn | undefined): Promise<Turn | undefined> {
    return this.#tab.book(tx, turn);
  }

  async saveRest(tx: Tx, turn: Turn): Promise<void> {
    for (const entry of this.#unsaved) await entry(tx, turn);
  }

  meter(usage: Usage, model?: string): void {
    const { target } = this.assignment;
    this.#hasOutputTokens ||= usage.outputTokens > 0;
    this.#tab.add(usage, {
      at: this.deps.db.now(),
      model: model ?? this.model ?? target.model.name,
      basis: this.isMetered || capabilitiesOf(target).isBareModel ? 'metered' : 'reported',
    });
    // By then a turn's last call has most often gone with its reply, and needs no write of its own.
    setImmediate(() => this.#saveSoon());
  }

  #endCall({ id, isError, result }: Extract<HarnessEvent, { type: 'tool-end' }>): void {
    const call = this.#runningCalls.get(id);
    const failure = isError && call && this.denials.claim(call, result) ? 'denied' : 'failed';
    this.changeCall(id, { state: isError ? failure : 'done', result });
    this.#runningCalls.delete(id);
  }

  #planCheckpoint(): void {
    this.#cancelCheckpoint ??= this.deps.clock.after(CHECKPOINT_MS, () => {
      this.#cancelCheckpoint = undefined;
      this.record((tx, turn) =>
        updateTurn(tx, turn, { partialText: this.reply.text || null, heardAt: tx.now }),
      );
    });
  }

  /** Writes it after all that came before it, and at the latest with the attempt's end. */
  record(entry: Entry): void {
    if (this.#isClosed) return;
    this.#unsaved.push(entry);
    this.#saveSoon();
  }

  #saveSoon(): void {
    if (!this.#isClosed) this.#saving = this.#saving.then(() => this.#save());
  }

  /** What cannot be written now stays in memory for the next write, so an outage does not fail the attempt. */
  async #save(): Promise<void> {
    const calls = await this.#tab.open();
    const entries = [...this.#unsaved];
    if (entries.length + calls.length === 0) return;

    try {
      await this.deps.db.write(async (tx) => {
        const turn = await fence(tx, this.#turn);
        for (const entry of entries) await entry(tx, turn);
        await this.#tab.book(tx, turn, calls);
      });
      this.#unsaved.splice(0, entries.length);
      this.#tab.settle(calls);
    } catch (error) {
      if (error instanceof StaleAttempt) this.onStale();
      else this.deps.log.error("A turn's progress could not be saved yet", error);
    }
  }
}
