import type { Writable } from 'node:stream';
import { type Clock, SECOND_MS, sleep } from '../base/clock.ts';
import { clip, paragraphs } from '../base/text.ts';
import { type Child, describeExit, type Launch } from '../process/child.ts';
import type { Failure, Host } from './contract.ts';

/** One message may hold a whole reply, or an image that a tool read. */
const MAX_LINE_CHARS = 32 * 2 ** 20;
/** A version manager's banner is let pass. This much with no message in between is not a banner. */
const MAX_STRAY_CHARS = 2 ** 16;
const STRAY_SHOWN_CHARS = 300;
const EXIT_GRACE_MS = SECOND_MS;

export type WireMessage = Record<string, unknown>;

/** A long-lived harness that speaks one JSON object a line on its standard streams. */
export class HarnessProcess {
  /** Resolves, with the cause, once the process has ended or cannot be understood. */
  readonly lost: Promise<Failure>;

  readonly #child: Child;
  readonly #clock: Clock;
  #line = '';
  #stray = '';
  #fault: string | undefined;

  /** `title` names the harness in messages. An error thrown by `onMessage` ends the process. */
  constructor(
    { supervisor, clock }: Pick<Host, 'supervisor' | 'clock'>,
    private readonly title: string,
    launch: Launch,
    private readonly onMessage: (message: WireMessage) => void,
  ) {
    this.#clock = clock;
    this.#child = supervisor.spawn(launch);
    this.#child.stdout.on('data', (text: string) => this.#read(text));
    this.lost = this.#explainEnd();
  }

  get isAlive(): boolean {
    return this.#child.isRunning && this.#fault === undefined;
  }

  get stdin(): Writable {
    return this.#child.stdin;
  }

  send(message: WireMessage): void {
    if (this.#child.stdin.writable) this.#child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  /** The end of its input lets a harness save its conversation. The signals that follow end its tools. */
  async close(): Promise<void> {
    this.#child.stdin.end();
    await within(this.#clock, EXIT_GRACE_MS, this.#child.ended);
    await this.#child.stop();
  }

  #read(text: string): void {
    if (this.#fault !== undefined) return;

    const pieces = text.split('\n');
    const unfinished = pieces.pop() ?? '';
    for (const piece of pieces) {
      this.#take(this.#line + piece);
      this.#line = '';
    }

    this.#line += unfinished;
    if (this.#line.length > MAX_LINE_CHARS) this.#abandon('printed a line of more than 32 MiB');
  }

  #take(line: string): void {
    const message = parseMessage(line);
    if (!message) {
      this.#stray += `${line}\n`;
      if (this.#stray.length > MAX_STRAY_CHARS) this.#abandon('printed text that is not its protocol');
      return;
    }

    this.#stray = '';
    try {
      if (this.#fault === undefined) this.onMessage(message);
    } catch {
      this.#stray = line;
      this.#abandon('sent a message that Retinue does not understand');
    }
  }

  #abandon(fault: string): void {
    this.#fault ??= `${fault}. Check that the right program is on the PATH, in a version that docs/tested.md lists`;
    void this.#child.stop();
  }

  async #explainEnd(): Promise<Failure> {
    const exit = await this.#child.ended;
    const printed = clip((this.#stray + this.#line).slice(0, MAX_STRAY_CHARS).trim(), STRAY_SHOWN_CHARS);
    const cause = `${this.title} ${this.#fault ?? describeExit(exit)}.`;
    return { kind: 'crash', message: paragraphs(cause, printed, this.#child.stderrTail) };
  }
}

/** Waits for the work to settle, but no longer than the limit. */
export async function within(clock: Clock, limitMs: number, work: Promise<unknown>): Promise<void> {
  const settled = new AbortController();
  const finish = (): void => settled.abort();
  work.then(finish, finish);
  await sleep(clock, limitMs, settled.signal);
}

export function parseMessage(text: string): WireMessage | undefined {
  try {
    return text.trimStart().startsWith('{') ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}
