import { appendFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type Clock, isoTime, MINUTE_MS } from '../base/clock.ts';
import { messageOf } from '../base/errors.ts';
import type { Logger } from '../base/logger.ts';
import type { Redactor } from '../base/redactor.ts';
import { clip, count, printable } from '../base/text.ts';

export interface LogLine {
  time: number;
  level: keyof Logger;
  /** Free of secrets and of terminal escapes. */
  text: string;
}

const MAX_FILE_BYTES = 5 * 2 ** 20;
const MAX_LINE_CHARS = 8000;
const FOLD_MS = MINUTE_MS;
const FOLDED_KINDS = 200;

interface LogOptions {
  dir: string;
  isVerbose: boolean;
  clock: Clock;
  redactor: Redactor;
  onLine?(line: LogLine): void;
}

/** The log files. A warning or error that repeats is written once, and then as a count each minute. */
export class Logs {
  readonly #repeats = new Map<string, { count: number; flush(): void; cancel(): void }>();
  readonly #sizes = new Map<string, number>();

  constructor(private readonly options: LogOptions) {}

  logger(name: string): Logger {
    const path = join(this.options.dir, `${name}.log`);
    const fold = (level: 'warn' | 'error') => (message: string, cause?: unknown) => {
      const text = cause === undefined ? message : `${message}: ${messageOf(cause)}`;
      const stack = this.options.isVerbose && cause instanceof Error ? `\n${cause.stack}` : '';
      if (!this.#isRepeat(path, level, text)) this.#write(path, level, text + stack);
    };

    return {
      debug: (message) => this.options.isVerbose && this.#write(path, 'debug', message),
      info: (message) => this.#write(path, 'info', message),
      warn: fold('warn'),
      error: fold('error'),
    };
  }

  close(): void {
    for (const { flush, cancel } of this.#repeats.values()) {
      cancel();
      flush();
    }
    this.#repeats.clear();
  }

  #isRepeat(path: string, level: LogLine['level'], text: string): boolean {
    const seen = this.#repeats.get(text);
    if (seen) seen.count++;
    if (seen || this.#repeats.size >= FOLDED_KINDS) return !!seen;

    const flush = (): void => {
      if (entry.count > 0) this.#write(path, level, `${text} (${count(entry.count, 'more time')})`);
      entry.count = 0;
    };
    const tick = (): void => {
      if (entry.count === 0) this.#repeats.delete(text);
      else entry.cancel = this.options.clock.after(FOLD_MS, tick);
      flush();
    };
    const entry = { count: 0, flush, cancel: this.options.clock.after(FOLD_MS, tick) };
    this.#repeats.set(text, entry);
    return false;
  }

  #write(path: string, level: LogLine['level'], message: string): void {
    const line = {
      time: this.options.clock.now(),
      level,
      text: clip(this.options.redactor.error(printable(message)), MAX_LINE_CHARS),
    };
    this.options.onLine?.(line);

    try {
      this.#append(path, `${formatLine(line)}\n`);
    } catch {
      // A full disk must not turn each complaint about it into a crash. The terminal still has the line.
    }
  }

  #append(path: string, text: string): void {
    const sizeOf = (): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    let size = this.#sizes.get(path) ?? sizeOf();

    // Another node on the same volume may have rotated it already.
    if (size > MAX_FILE_BYTES) {
      if (sizeOf() > MAX_FILE_BYTES) renameSync(path, `${path}.1`);
      size = sizeOf();
    }
    appendFileSync(path, text, { mode: 0o600 });
    this.#sizes.set(path, size + Buffer.byteLength(text));
  }
}

/** Further lines are indented, so that no text can pass for an entry of its own. */
export function formatLine({ time, level, text }: LogLine): string {
  return `${isoTime(time)} ${level.padEnd(5)} ${text.replaceAll('\n', '\n    ')}`;
}
