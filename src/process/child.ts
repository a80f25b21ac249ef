import {
  type ChildProcess,
  type ChildProcessWithoutNullStreams,
  execFile,
  type StdioOptions,
  spawn,
} from 'node:child_process';
import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { Fault } from '../base/errors.ts';
import type { Environment } from './environment.ts';
import { pastNpmShim } from './npm-shim.ts';
import { ProcessTree } from './tree.ts';

export interface Launch {
  command: string;
  args: readonly string[];
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Environment;
  /** It exits with the program inside it, which a SIGTERM to it would kill with no time to save anything. */
  isWrapper?: boolean;
  /** It is the owner's and not an agent's, and may need `ssh`, `sudo` or a sight of other processes. */
  staysOnHost?: boolean;
  /** It is ours, and waits for whatever it starts. Its exit then costs no look through the process table. */
  leavesNothing?: boolean;
  channel?: Channel;
}

/** Node's channel for messages, as descriptor 3. */
interface Channel {
  /** Given to the program as descriptor 4. */
  descriptor?: number;
  attach(child: ChildProcess): void;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
  /** Why the program could not be started, if it was not. */
  error?: Error;
}

const STDERR_KEPT_CHARS = 3000;
/** How long a process that escaped the tree may keep the pipes open. */
const PIPE_GRACE_MS = 1000;

/** A program in a process group of its own, with all that it starts. Get one from a `Supervisor`. */
export class Child {
  readonly stdin: Writable;
  /** Must be read, or the program blocks. */
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Resolves when the program has exited, the rest of its tree is gone and its output has been read. */
  readonly ended: Promise<Exit>;

  readonly #process: ChildProcessWithoutNullStreams;
  readonly #tree: ProcessTree;
  readonly #isWrapper: boolean;
  #ending: Promise<number[]> | undefined;
  #stderrTail = '';

  constructor({ command, args, cwd, env, isWrapper = false, leavesNothing, channel }: Launch, mark: string) {
    this.#tree = new ProcessTree(mark);
    this.#isWrapper = isWrapper;
    const program = pastNpmShim({ command, args });
    this.#process = spawn(program.command, program.args, {
      cwd,
      env,
      detached: process.platform !== 'win32',
      windowsHide: true,
      stdio: (channel && ['pipe', 'pipe', 'pipe', 'ipc', channel.descriptor ?? 'ignore']) as StdioOptions,
    }) as ChildProcessWithoutNullStreams;

    if (!this.#process.stdin) {
      this.#process.on('error', () => {});
      throw new Fault(
        'unavailable',
        'too_many_files',
        `${command} could not be started, because the server has run out of file descriptors. Raise its limit (ulimit -n).`,
      );
    }

    channel?.attach(this.#process);

    // A program may exit without reading its input. Its exit tells more than the broken pipe.
    this.stdin = this.#process.stdin.on('error', () => {});
    this.stdout = this.#process.stdout.setEncoding('utf8');
    this.stderr = this.#process.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#stderrTail = (this.#stderrTail + text).slice(-STDERR_KEPT_CHARS);
    });
    this.ended = this.#awaitEnd(leavesNothing);
  }

  get pid(): number | undefined {
    return this.#process.pid;
  }

  get isRunning(): boolean {
    return this.pid !== undefined && this.#process.exitCode === null && this.#process.signalCode === null;
  }

  get stderrTail(): string {
    return this.#stderrTail.trim();
  }

  /** Ends the whole tree, and returns the ids of any process that could not be ended. */
  async stop(graceMs?: number): Promise<number[]> {
    const survivors = await this.#endTree(graceMs);
    if (survivors.length === 0) await this.ended;
    return survivors;
  }

  #endTree(graceMs?: number): Promise<number[]> {
    this.#ending ??= process.platform === 'win32' ? this.#endOnWindows() : this.#endOnPosix(graceMs);
    return this.#ending;
  }

  async #endOnPosix(graceMs?: number): Promise<number[]> {
    const ending = { graceMs, groupId: this.pid, wrapperId: this.#isWrapper ? this.pid : undefined };
    // Without a file descriptor to spare, the process table cannot be read. The group is still ended below.
    const survivors = await this.#tree.end(ending).catch(() => []);
    // The program itself may have dropped its mark. Until it is reaped, its id and group are still ours.
    if (this.isRunning && this.pid !== undefined) {
      try {
        process.kill(-this.pid, 'SIGKILL');
      } catch {
        // Only its zombie was left.
      }
    }
    return survivors;
  }

  #endOnWindows(): Promise<number[]> {
    const { pid } = this;
    if (!this.isRunning || pid === undefined) return Promise.resolve([]);

    return new Promise((resolve) => {
      execFile('taskkill', ['/pid', String(pid), '/t', '/f'], (error) =>
        resolve(error && this.isRunning ? [pid] : []),
      );
    });
  }

  async #awaitEnd(leavesNothing = false): Promise<Exit> {
    // Node's own 'close' never comes once we have hung up a channel.
    const closed = Promise.all(
      [this.stdout, this.stderr].map((pipe) => new Promise((resolve) => pipe.once('close', resolve))),
    );
    const exit = await new Promise<Exit>((resolve) => {
      this.#process.once('exit', (code, signal) => resolve({ code, signal }));
      this.#process.on('error', (error) => resolve({ code: null, signal: null, error: explained(error) }));
    });
    if (exit.error) return exit;

    if (!leavesNothing || exit.signal) await this.#endTree();
    const timer = setTimeout(() => {
      this.stdout.destroy();
      this.stderr.destroy();
    }, PIPE_GRACE_MS);
    await closed;
    clearTimeout(timer);
    return exit;
  }
}

/** The system reports a script whose interpreter is missing as missing itself. */
function explained(error: NodeJS.ErrnoException): Error {
  if (error.code !== 'ENOENT' || !error.path || !isAbsolute(error.path) || !existsSync(error.path))
    return error;
  const cause =
    'its folder or the program on its "#!" line is missing; if it has Windows line ends, save it with LF';
  return new Error(`${error.path} exists, but ${cause}`, { cause: error });
}

/** Completes "The program …". */
export function describeExit({ code, signal, error }: Exit): string {
  if (error) return `could not be started (${error.message})`;
  return signal ? `was ended by ${signal}` : `exited with code ${code}`;
}
