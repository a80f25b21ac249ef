import type { WaitingFor } from '../../api.ts';
import { clip, printable } from '../../base/text.ts';
import { machineTimeZone, withLocalTimes } from '../../base/time-zone.ts';
import { complain } from '../terminal.ts';
import type { ChatEvent } from './follow.ts';

/** Shows one turn: the reply alone on standard output, and everything else on standard error. */
export class ReplyPrinter {
  isQueued = true;

  #printed = { attempt: 0, length: 0 };
  #isMidLine = false;
  #lastWait = '';
  readonly #shownCalls = new Set<string>();

  constructor(private readonly turnId: string) {}

  show({ type, data }: ChatEvent): void {
    if ((type === 'turn' ? data.id : data.turnId) !== this.turnId) return;

    if (type === 'delta') this.#print(data.attempt, data.offset, data.text);
    else if (type === 'message' && data.role === 'agent') this.#print(this.#printed.attempt, 0, data.text);
    else if (type === 'message' && data.role === 'notice') this.note(data.text, 'yellow');
    else if (type === 'tool') this.#showCall(data);
    else if (type === 'turn') {
      this.isQueued = data.state === 'queued';
      if (data.state === 'running') this.#beginAttempt(data.attempt);
      if (data.state === 'cancelled') this.note('Stopped.');
      if (data.waitingFor?.kind === 'back-off') this.showWait(data.waitingFor);
    }
  }

  showWait({ message }: WaitingFor): void {
    if (message !== this.#lastWait) this.note(withLocalTimes(message, machineTimeZone()), 'yellow');
    this.#lastWait = message;
  }

  note(text: string, style: 'dim' | 'yellow' = 'dim'): void {
    // In a file or a pipe, a line break here would become part of the reply.
    if (process.stdout.isTTY) this.endLine();
    complain(text, style);
  }

  endLine(): void {
    if (this.#isMidLine) process.stdout.write('\n');
    this.#isMidLine = false;
  }

  #beginAttempt(attempt: number): void {
    if (attempt <= this.#printed.attempt) return;

    if (this.#printed.length > 0) {
      this.endLine();
      this.note('That attempt was cut off. The reply starts again.');
    }
    this.#printed = { attempt, length: 0 };
  }

  #print(attempt: number, offset: number, text: string): void {
    this.#beginAttempt(attempt);
    const fresh = printable(text.slice(this.#printed.length - offset));
    this.#printed.length = Math.max(this.#printed.length, offset + text.length);
    if (fresh === '') return;

    process.stdout.write(fresh);
    this.#isMidLine = !fresh.endsWith('\n');
  }

  #showCall({
    id,
    name,
    state,
    arguments: input,
    result,
  }: Extract<ChatEvent, { type: 'tool' }>['data']): void {
    if (!this.#shownCalls.has(id)) this.note(`· ${name} ${clip(JSON.stringify(input), 100)}`);
    if (state === 'failed' || state === 'denied') {
      this.note(
        `· ${name} ${state}: ${clip(typeof result === 'string' ? result : JSON.stringify(result), 200)}`,
      );
    }
    this.#shownCalls.add(id);
  }
}
