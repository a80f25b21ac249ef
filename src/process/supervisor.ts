import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { packagePath } from '../base/package.ts';
import { Child, type Launch } from './child.ts';
import type { Enclose } from './namespace.ts';
import { MARK_VARIABLE, ProcessTree } from './tree.ts';

/** A look at the process table can miss a daemon that is forking, or loading its program, at that instant. */
const SECOND_LOOK_MS = 1000;

/** Starts child processes, and sees to it that none outlives this one, even after `kill -9`. */
export class Supervisor {
  readonly #children = new Set<Child>();
  #watchdog: ChildProcess | undefined;

  /** `id` begins the mark of each child, by which a later server finds what this one left. */
  constructor(
    readonly id: string = randomUUID(),
    private readonly enclose: Enclose = (launch) => launch,
  ) {}

  spawn(launch: Launch): Child {
    this.#watchdog ??= this.#startWatchdog();

    const mark = `${this.id}.${randomUUID()}`;
    const marks = [process.env[MARK_VARIABLE], mark].filter(Boolean).join(',');
    const child = new Child(
      this.enclose({ ...launch, env: { ...launch.env, [MARK_VARIABLE]: marks } }),
      mark,
    );

    this.#children.add(child);
    void child.ended.then(() => {
      this.#children.delete(child);
      if (!launch.leavesNothing) setTimeout(killStrays, SECOND_LOOK_MS, mark).unref();
    });
    return child;
  }

  /** Ends every child, and returns the ids of any process that could not be ended. */
  async stop(): Promise<number[]> {
    const survivors = await Promise.all([...this.#children].map((child) => child.stop()));
    const strays = await killStrays(this.id);

    const watchdog = this.#watchdog;
    this.#watchdog = undefined;
    watchdog?.ref();
    if (watchdog?.kill()) await once(watchdog, 'exit');
    return [...new Set([...survivors.flat(), ...strays])];
  }

  /** A shell that waits on a pipe costs a megabyte. Our death closes the pipe, and it becomes the reaper. */
  #startWatchdog(): ChildProcess | undefined {
    if (process.platform === 'win32') return undefined;

    const reaper = [process.execPath, packagePath('dist', 'reaper.js'), this.id];
    const watchdog = spawn('/bin/sh', ['-c', 'read _; exec "$@"', 'retinue-watchdog', ...reaper], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      cwd: '/',
      env: {},
    });

    // If it is lost, the next child starts another.
    const forget = (): void => {
      if (this.#watchdog === watchdog) this.#watchdog = undefined;
    };
    watchdog.once('error', forget).once('exit', forget).unref();
    (watchdog.stdin as Socket | null)?.unref();
    return watchdog;
  }
}

/** Kills whatever still bears the mark, and returns the ids of any process that could not be ended. */
async function killStrays(mark: string): Promise<number[]> {
  if (process.platform === 'win32') return [];
  try {
    return await new ProcessTree(mark).kill();
  } catch {
    return []; // Without a file descriptor to spare, the process table cannot be read.
  }
}
