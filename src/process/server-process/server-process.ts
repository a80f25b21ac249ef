import { Fault } from '../../base/errors.ts';
import { unlessAborted } from '../abortable.ts';
import { describeExit, type Launch } from '../child.ts';
import type { Environment } from '../environment.ts';
import { WayIn } from '../network/way-in.ts';
import { type Confinement, confine } from '../sandbox.ts';
import { Supervisor } from '../supervisor.ts';
import { ServerFault } from './fault.ts';
import { Folder } from './folder.ts';
import { awaitReady, type Launched } from './health.ts';
import type { ServerProcessOptions } from './options.ts';
import { DebugLog, Output } from './output.ts';
import { freePort, LOOPBACK } from './port.ts';
import { Variables } from './variables.ts';

/** What Retinue lends to the servers that it starts itself. Not part of the public interface. */
interface Owner {
  supervisor?: Supervisor;
  confinement?: Confinement | null;
}

const MOST_PORTS_TRIED = 5;

/** A local HTTP server in a child process, which is never left behind and never hides why it failed. */
export class ServerProcess implements AsyncDisposable {
  readonly #options: ServerProcessOptions;
  readonly #owner: Owner;
  readonly #name: string;
  readonly #supervisor: Supervisor;
  readonly #folder: Folder;
  readonly #variables: Variables;

  /** Every start and stop waits here for the one before. */
  #queue: Promise<unknown> = Promise.resolve();
  #starting: Promise<string> | undefined;
  /** Aborted by a stop, for the starts that were asked for before it. */
  #cancel = new AbortController();
  #launched: Launched | undefined;
  #isReady = false;
  #debugLog: DebugLog | undefined;

  constructor(options: ServerProcessOptions, owner: Owner = {}) {
    this.#options = options;
    this.#owner = owner;
    this.#name = options.name ?? 'The server';
    this.#supervisor = owner.supervisor ?? new Supervisor();
    this.#folder = new Folder(options);
    this.#variables = new Variables(options.env, options.envPrefix);
  }

  /** Whether it has started, and has neither been stopped nor crashed. */
  get running(): boolean {
    return this.#isReady && !!this.#launched?.child.isRunning;
  }

  /** Set while it is running. A restart keeps the port if it can. */
  get url(): string | undefined {
    return this.running ? this.#launched?.url : undefined;
  }

  /** @internal Set for a server in a sandbox, whose URL means something only in there. */
  get socketPath(): string | undefined {
    return this.#launched?.socketPath;
  }

  /** Resolves to its URL once it is ready. Does nothing to a running server. */
  start(): Promise<string> {
    const { signal } = this.#cancel;
    if (this.#starting) return this.#starting;

    const starting = this.#inTurn(async () => this.url ?? this.#relaunch(signal)).finally(() => {
      if (this.#starting === starting) this.#starting = undefined;
    });
    this.#starting = starting;
    return starting;
  }

  /** Starts it anew in the same folder. If that fails, it is left stopped. */
  restart(): Promise<string> {
    const { signal } = this.#cancel;
    return this.#inTurn(() => this.#relaunch(signal));
  }

  /** Cancels any start, and resolves when the whole tree is gone. Rejects with what could not be ended. */
  stop(): Promise<void> {
    this.#cancel.abort(
      new Fault('unavailable', 'start_cancelled', `${this.#name} was stopped as it started.`),
    );
    this.#cancel = new AbortController();
    this.#starting = undefined;
    return this.#inTurn(() => this.#release());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  /** Sets variables for every later launch. Their names must begin with `envPrefix`; `undefined` unsets one. */
  persistEnv(values: Environment): void {
    this.#variables.persist(values);
  }

  /** Sets variables for the next launch, over all others. They stay if it succeeds, and are dropped if it fails. */
  stageEnv(values: Environment): void {
    this.#variables.stage(values);
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }

  /** An abort has no caller to reject. */
  readonly #abort = (): void => void this.stop().catch((error) => process.emitWarning(error));

  async #relaunch(cancelled: AbortSignal): Promise<string> {
    const { signal } = this.#options;
    signal?.throwIfAborted();
    cancelled.throwIfAborted();
    signal?.addEventListener('abort', this.#abort);

    const port = this.#launched?.port ?? this.#options.port;
    await this.#endChild();
    try {
      return await this.#variables.during((environmentWith) =>
        this.#launch(port, environmentWith, cancelled),
      );
    } catch (error) {
      await this.#endChild();
      signal?.throwIfAborted();
      throw error;
    }
  }

  async #launch(
    preferredPort: number | undefined,
    environmentWith: (own?: Environment) => Environment,
    cancelled: AbortSignal,
  ): Promise<string> {
    const dir = await unlessAborted(this.#folder.prepare(this.#name), cancelled);
    this.#openDebugLog();

    for (let tries = 0; tries < MOST_PORTS_TRIED; tries++) {
      const port = await freePort(tries === 0 ? preferredPort : 0);
      cancelled.throwIfAborted();

      const { command, args = [], cwd = dir, env } = this.#options.launch({ host: LOOPBACK, port, dir });
      const { child, socketPath } = this.#spawn({ command, args, cwd, env: environmentWith(env) }, port);
      const output = new Output([child.stdout, child.stderr], this.#debugLog);
      const launched = { child, output, port, socketPath, url: `http://${LOOPBACK}:${port}` };
      this.#launched = launched;

      if ((await awaitReady(this.#name, launched, this.#options, cancelled)) === 'ready') {
        this.#isReady = true;
        void this.#reportCrash(launched);
        return launched.url;
      }
      await this.#endChild();
    }

    const message = `${this.#name} lost ${MOST_PORTS_TRIED} ports in a row to other programs. Check that it listens in a process of its own, and not through a daemon.`;
    throw new Fault('unavailable', 'no_free_port', message);
  }

  #spawn(launch: Launch, port: number): Pick<Launched, 'child' | 'socketPath'> {
    const { confinement = null } = this.#owner;
    const wayIn = confinement ? new WayIn(port) : undefined;

    try {
      const child = this.#supervisor.spawn(confine(launch, confinement, wayIn));
      void child.ended.then(() => wayIn?.remove());
      return { child, socketPath: wayIn?.socketPath };
    } catch (error) {
      wayIn?.remove();
      throw error;
    }
  }

  #openDebugLog(): void {
    if (!this.#options.debug || this.#debugLog) return;

    this.#debugLog = new DebugLog();
    process.stderr.write(`${this.#name} logs to ${this.#debugLog.path}\n`);
  }

  async #reportCrash(launched: Launched): Promise<void> {
    const exit = await launched.child.ended;
    if (!this.#isReady || this.#launched !== launched) return;

    this.#options.onCrash?.(
      new ServerFault('server_exited', `${this.#name} ${describeExit(exit)}.`, launched.output),
    );
  }

  async #endChild(): Promise<void> {
    this.#isReady = false;
    const survivors = (await this.#launched?.child.stop()) ?? [];
    this.#launched = undefined;
    if (survivors.length === 0) return;

    const message = `${this.#name} left processes that could not be ended: ${survivors.join(', ')}. End them by hand.`;
    throw new Fault('unavailable', 'processes_survived', message);
  }

  async #release(): Promise<void> {
    this.#options.signal?.removeEventListener('abort', this.#abort);
    try {
      await this.#endChild();
    } finally {
      if (!this.#owner.supervisor) await this.#supervisor.stop();
      await this.#folder.release();
    }
  }
}
