import { emitKeypressEvents, type Key } from 'node:readline';

const ENTER = '\x1b[?1049h\x1b[?25l';
const LEAVE = '\x1b[?25h\x1b[?1049l';
const HOME = '\x1b[H';
const CLEAR_BELOW = '\x1b[J';
/** A terminal that knows these shows the frame all at once. Others pass over them. */
const [BEGIN_FRAME, END_FRAME] = ['\x1b[?2026h', '\x1b[?2026l'];

/** The terminal's alternate screen. However the process ends, short of SIGKILL, the terminal is given back. */
export class Screen {
  #isOpen = false;
  #frame = '';

  constructor(private readonly on: { key(key: Key): void; resize(): void }) {
    emitKeypressEvents(process.stdin);
    this.#open();
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  /** A terminal with no size, as in some containers, reports zero. */
  get size(): { columns: number; rows: number } {
    return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
  }

  draw(lines: string[]): void {
    const frame = lines.join('\n');
    if (!this.#isOpen || frame === this.#frame) return;

    this.#frame = frame;
    process.stdout.write(BEGIN_FRAME + HOME + CLEAR_BELOW + frame + END_FRAME);
  }

  /** Does what Ctrl+Z would have done, had the terminal not been raw. Returns once the job is continued. */
  suspend(): void {
    this.close();
    process.kill(0, 'SIGTSTP');
    this.#open();
    this.#onResize();
  }

  readonly close = (): void => {
    if (!this.#isOpen) return;

    this.#isOpen = false;
    process.off('exit', this.close).off('uncaughtExceptionMonitor', this.close);
    process.stdout.off('resize', this.#onResize).write(LEAVE);
    process.stdin.off('keypress', this.#onKey).setRawMode(false).pause();
  };

  #open(): void {
    this.#isOpen = true;
    // The monitor runs before an uncaught error is printed, which would otherwise vanish with the screen.
    process.on('exit', this.close).on('uncaughtExceptionMonitor', this.close);
    process.stdout.on('resize', this.#onResize).write(ENTER);
    process.stdin.on('error', ignoreHangUp).on('keypress', this.#onKey).setRawMode(true).resume();
  }

  readonly #onKey = (_: unknown, key: Key): void => this.on.key(key);

  readonly #onResize = (): void => {
    this.#frame = '';
    this.on.resize();
  };
}

/** A terminal that has gone needs no restoring, and its SIGHUP stops the server. */
function ignoreHangUp(): void {}
