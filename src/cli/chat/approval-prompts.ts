import { createInterface } from 'node:readline/promises';
import type { ActionView, ApprovalView, TurnView } from '../../api.ts';
import { messageOf } from '../../base/errors.ts';
import { complain } from '../terminal.ts';
import type { Connection } from './follow.ts';
import type { ReplyPrinter } from './reply-printer.ts';

const DECISIONS = new Map([
  ['y', 'allow'],
  ['yes', 'allow'],
  ['a', 'always'],
  ['always', 'always'],
  ['t', 'always-tool'],
  ['tool', 'always-tool'],
  ['n', 'deny'],
  ['no', 'deny'],
]);

const VERBS = new Map([
  ['y', 'continue'],
  ['yes', 'continue'],
  ['n', 'cancel'],
  ['no', 'cancel'],
]);

/** Puts a turn's requests to the person at the terminal, one at a time. One answered elsewhere is dropped. */
export class ApprovalPrompts {
  readonly #open = new Map<string, AbortController>();
  #asking = Promise.resolve();

  constructor(
    private readonly connection: Connection,
    private readonly printer: ReplyPrinter,
  ) {}

  show(approval: ApprovalView): void {
    this.#open.get(approval.id)?.abort();
    if (approval.state === 'open') this.#enqueue(approval.id, (signal) => this.#ask(approval, signal));
  }

  /** A turn that waits at a budget or a ceiling asks, in effect, to spend more. */
  showStop({ id, waitingFor }: TurnView): void {
    this.#open.get(id)?.abort();
    if (waitingFor?.kind !== 'budget') return;

    this.printer.showWait(waitingFor);
    this.#enqueue(id, (signal) => this.#askToGoOn(id, signal));
  }

  close(): void {
    for (const settled of this.#open.values()) settled.abort();
  }

  #enqueue(id: string, ask: (settled: AbortSignal) => Promise<void>): void {
    const settled = new AbortController();
    this.#open.set(id, settled);
    this.#asking = this.#asking
      .then(() => (settled.signal.aborted ? undefined : ask(settled.signal)))
      .catch((error) => {
        if (!settled.signal.aborted) complain(messageOf(error));
      });
  }

  async #askToGoOn(turnId: string, signal: AbortSignal): Promise<void> {
    if (process.stdin.isTTY) {
      const { choice } = await readChoice('Let it go on? [y]es, or [n]o to cancel it: ', VERBS, signal);
      await this.connection.client.post(`/api/v1/turns/${turnId}/${choice}`);
    } else if (!this.connection.client.isPrivate) {
      complain(`Let it go on in the web app, at ${this.connection.client.url}`, 'dim');
    }
  }

  /** The server may restart while the person thinks, so the connection is looked up afterwards. */
  async #answer(id: string, action: ActionView, signal: AbortSignal): Promise<void> {
    for (;;) {
      const { choice: decision, reason } = await readChoice(questionAbout(action), DECISIONS, signal);
      try {
        return await this.connection.client.post(`/api/v1/approvals/${id}`, { decision, reason });
      } catch (error) {
        complain(messageOf(error));
      }
    }
  }

  async #ask({ id, action }: ApprovalView, signal: AbortSignal): Promise<void> {
    const { client } = this.connection;
    const exactly = action.command ?? action.diff ?? action.host ?? JSON.stringify(action.input, null, 2);
    const wish = action.host ? 'reach a host that its book does not name' : action.summary;
    this.printer.note(`The agent asks to ${action.command ? 'run' : wish}:`, 'yellow');
    complain(visible(exactly).replace(/^/gm, '    '));

    if (process.stdin.isTTY) await this.#answer(id, action, signal);
    else if (client.isPrivate) {
      await client.post(`/api/v1/approvals/${id}`, { decision: 'deny', reason: 'Nobody is there to ask.' });
    } else complain(`Answer in the web app, at ${client.url}`, 'dim');
  }
}

/** What is being approved must be seen whole, so a control character is spelt out rather than dropped. */
function visible(text: string): string {
  return text.replace(
    /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu,
    (control) => `\\u{${control.codePointAt(0)?.toString(16)}}`,
  );
}

function questionAbout({ kind }: ActionView): string {
  const yes = kind === 'network' ? '[y]es for this turn' : '[y]es';
  return `Allow? ${yes}, [a]lways, ${kind === 'mcp' ? 'always for this [t]ool, ' : ''}or [n]o and a reason: `;
}

async function readChoice(
  question: string,
  choices: Map<string, string>,
  signal: AbortSignal,
): Promise<{ choice: string; reason?: string }> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on('SIGINT', () => process.emit('SIGINT', 'SIGINT'));

  try {
    for (;;) {
      const answer = await terminal.question(question, { signal });
      const [, word = '', reason] = answer.trim().match(/^(\w*)\W*(.*)$/) ?? [];
      const choice = choices.get(word.toLowerCase());
      if (choice) return { choice, reason };
    }
  } finally {
    terminal.close();
  }
}
