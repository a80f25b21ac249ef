import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { backOffMs } from '../../base/back-off.ts';
import { type CancelTimer, MINUTE_MS, SECOND_MS, sleep } from '../../base/clock.ts';
import { writeConfined } from '../../base/confined-path.ts';
import { clip } from '../../base/text.ts';
import { unlessAborted } from '../../process/abortable.ts';
import type { Environment } from '../../process/environment.ts';
import { hostsThrough } from '../../process/network/door.ts';
import { loopbackPorts } from '../../process/network/hosts.ts';
import type { Confinement } from '../../process/sandbox.ts';
import { ServerProcess } from '../../process/server-process/server-process.ts';
import type { Host } from '../contract.ts';
import { CONFIG_FILE, commandOf, configOf } from './cli.ts';
import { rootOf, stampOf } from './sources.ts';
import { GRAPH_NAME, type LocalGraph } from './target.ts';

/** All that is fixed for the life of a server. */
export interface ServerSpec {
  graph: LocalGraph;
  /** Holds its configuration and its threads. */
  dir: string;
  env: Environment;
  confinement: Confinement | null;
}

interface Address {
  url: string;
  fetch: typeof fetch;
}

const IDLE_MS = 10 * MINUTE_MS;
const HEALTH_MS = 10 * SECOND_MS;
const BACK_OFF = { firstMs: 500, longestMs: 30 * SECOND_MS };

/** One agent's `langgraph dev`: started on first use, again after an edit or a crash, and stopped when idle. */
export class GraphServer {
  #process: ServerProcess | undefined;
  #starting: Promise<string> | undefined;
  #closing = new AbortController();
  /** The settings and sources that it last started with. */
  #version = '';
  #users = 0;
  /** A turn was stopped on it, perhaps in an endless loop that has taken the server with it. */
  #isSuspect = false;
  #cancelIdle: CancelTimer | undefined;
  #failures = 0;
  #notBefore = 0;

  constructor(private readonly host: Pick<Host, 'supervisor' | 'clock' | 'log' | 'projectDir'>) {}

  /** Lends the server to a turn. An edit waits until no turn is running on the old code. */
  async use<Result>(
    spec: ServerSpec,
    signal: AbortSignal,
    work: (address: Address) => Promise<Result>,
  ): Promise<Result> {
    this.#cancelIdle?.();
    const isAlone = this.#users++ === 0;

    try {
      this.#starting ??= this.#ensure(spec, isAlone).finally(() => {
        this.#starting = undefined;
      });
      const url = await unlessAborted(this.#starting, signal);
      const result = await work({ url, fetch: this.#fetch });
      if (this.#process?.running) this.#failures = 0;
      return result;
    } finally {
      this.#isSuspect ||= signal.aborted;
      if (--this.#users === 0) this.#cancelIdle = this.host.clock.after(IDLE_MS, () => void this.stop());
    }
  }

  async stop(): Promise<void> {
    this.#cancelIdle?.();
    this.#closing.abort();
    this.#closing = new AbortController();
    await this.#process?.stop().catch((error) => this.host.log.error('A graph did not stop cleanly', error));
  }

  /** A server in a sandbox is reached by its way in. */
  readonly #fetch: typeof fetch = async (input, init) => {
    const socketPath = this.#process?.socketPath;
    if (!socketPath) return fetch(input, init);

    const { Agent } = await import('undici');
    // With no connection kept, there is nothing to close when the server goes.
    const dispatcher = new Agent({ connect: { socketPath }, pipelining: 0 });
    return fetch(input, { ...init, dispatcher } as unknown as RequestInit);
  };

  async #ensure(spec: ServerSpec, mayRestart: boolean): Promise<string> {
    const { clock, projectDir } = this.host;
    const { signal } = this.#closing;
    // The door goes by the book as it is now, but leads only to the ports of this machine that it began with.
    const door = spec.confinement?.door;
    const ports = door && loopbackPorts(hostsThrough(door));
    const version = JSON.stringify([spec, ports, stampOf(spec.graph, projectDir)]);
    const isEdited = version !== this.#version;

    const url = this.#process?.url;
    if (url && !(mayRestart && (isEdited || (await this.#isWedged(url))))) return url;

    await this.#process?.stop();
    if (isEdited) this.#failures = 0;
    else if (this.#notBefore > clock.now()) await sleep(clock, this.#notBefore - clock.now(), signal);
    signal.throwIfAborted();

    this.#version = version;
    // The graph could write to this folder, so what is found there is never trusted.
    rmSync(join(spec.dir, CONFIG_FILE), { force: true, recursive: true });
    this.#process = this.#create(spec);
    return this.#process.start().catch((error) => {
      this.#backOff();
      throw error;
    });
  }

  async #isWedged(url: string): Promise<boolean> {
    if (!this.#isSuspect) return false;
    this.#isSuspect = false;

    const patience = new AbortController();
    const cancelTimer = this.host.clock.after(HEALTH_MS, () => patience.abort());
    const signal = AbortSignal.any([patience.signal, this.#closing.signal]);
    const answer = await this.#fetch(`${url}/ok`, { signal }).catch(() => undefined);
    cancelTimer();
    await answer?.body?.cancel();
    return !answer;
  }

  #backOff(): void {
    this.#notBefore = this.host.clock.now() + backOffMs(BACK_OFF, ++this.#failures);
  }

  #create({ graph, dir, env, confinement }: ServerSpec): ServerProcess {
    const { supervisor, log, projectDir } = this.host;
    const config = JSON.stringify(configOf(graph, rootOf(graph, projectDir), dir), null, 2);

    return new ServerProcess(
      {
        name: `The LangGraph server of ${basename(graph.file)}`,
        dir,
        env,
        scaffold: { file: CONFIG_FILE, write: () => writeConfined(dir, CONFIG_FILE, config) },
        launch: (place) => commandOf(graph, env, place),
        checkReady: (url, signal) => checkGraph({ url, fetch: this.#fetch }, signal),
        onCrash: (error) => {
          this.#backOff();
          log.warn(error.message);
        },
      },
      { supervisor, confinement },
    );
  }
}

/** A graph that is made by a function is not built until someone asks for it. */
async function checkGraph({ url, fetch }: Address, signal: AbortSignal): Promise<void> {
  const response = await fetch(`${url}/assistants/${GRAPH_NAME}/graph`, { signal });
  const text = await response.text();
  if (!response.ok) throw new Error(`the graph could not be built (${response.status} ${clip(text, 500)}).`);
}
