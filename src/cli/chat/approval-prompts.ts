import { createInterface } from 'node:readline/promises';
import type { ApprovalView } from '../../api.ts';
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
    if (approval.state !== 'open') return;

    const settled = new AbortController();
    this.#open.set(approval.id, settled);
    this.#asking = this.#asking.then(() =>
      this.#ask(approval, settled.signal).catch((error) => {
        if (!settled.signal.aborted) complain(messageOf(error));
      }),
    );
  }

  close(): void {
    for (const settled of this.#open.values()) settled.abort();
  }

  /** The server may restart while the person thinks, so the connection is looked up afterwards. */
  async #answer(id: string, isTool: boolean, signal: AbortSignal): Promise<void> {
    for (;;) {
      const decision = await readDecision(isTool, signal);
      try {
        return await this.connection.client.post(`/api/v1/approvals/${id}`, decision);
      } catch (error) {
        complain(messageOf(error));
      }
    }
  }

  async #ask({ id, action }: ApprovalView, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;

    const { client } = this.connection;
    const exactly = action.command ?? action.diff ?? JSON.stringify(action.input, null, 2);
    this.printer.note(`The agent asks to ${action.command ? 'run' : action.summary}:`, 'yellow');
    complain(visible(exactly).replace(/^/gm, '    '));

    if (process.stdin.isTTY) await this.#answer(id, action.kind === 'mcp', signal);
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

async function readDecision(
  isTool: boolean,
  signal: AbortSignal,
): Promise<{ decision: string; reason?: string }> {
  const question = `Allow? [y]es, [a]lways, ${isTool ? 'always for this [t]ool, ' : ''}or [n]o and a reason: `;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on('SIGINT', () => process.emit('SIGINT', 'SIGINT'));

  try {
    for (;;) {
      const answer = await terminal.question(question, { signal });
      const [, word = '', reason] = answer.trim().match(/^(\w*)\W*(.*)$/) ?? [];
      const decision = DECISIONS.get(word.toLowerCase());
      if (decision) return { decision, reason };
    }
  } finally {
    terminal.close();
  }
}
