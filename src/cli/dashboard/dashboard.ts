import type { Key } from 'node:readline';
import { sleep } from '../../base/clock.ts';
import { Loop } from '../../base/loop.ts';
import { turnChanged } from '../../core/turns/transition.ts';
import { reconnected } from '../../db/signals.ts';
import { plansChanged } from '../../features/plans/plan.ts';
import type { LogLine } from '../../server/log.ts';
import type { RunningServer } from '../../server/start.ts';
import { type Fact, factsOf } from '../foreground/facts.ts';
import { render } from './render.ts';
import { Screen } from './screen.ts';
import { type Snapshot, takeSnapshot } from './snapshot.ts';

interface Surroundings {
  link: string | undefined;
  /** The latest log lines, which its owner keeps up to date. */
  recent: LogLine[];
  quit(): void;
}

/** However much news there is, a busy server draws no more often than this. */
const FRAME_MS = 150;

/** The live view of a server on a terminal. It is drawn when there is news, and costs an idle server nothing. */
export class Dashboard {
  readonly #screen: Screen;
  readonly #loops: Record<'frames' | 'snapshot' | 'facts', Loop>;
  #link: string;
  #snapshot: Snapshot | undefined;
  #facts: Fact[] = [];

  constructor(
    private readonly server: RunningServer,
    private readonly surroundings: Surroundings,
  ) {
    const { core } = server;
    this.#link = surroundings.link ?? '';

    // Each has a loop of its own, so that errors are still drawn while the database or a harness gives no answer.
    const loop = (name: string, work: () => Promise<void>): Loop =>
      new Loop(name, core, async (signal) => {
        await work();
        await sleep(core.clock, FRAME_MS, signal);
        return null;
      });
    this.#loops = {
      frames: loop('Drawing the dashboard', async () => this.#draw()),
      snapshot: loop('Reading for the dashboard', async () => {
        this.#snapshot = await takeSnapshot(core);
        this.redraw();
      }),
      facts: loop('Checking the harness', async () => {
        this.#facts = await factsOf(core);
        this.#loops.snapshot.wake();
      }),
    };
    this.#screen = new Screen({ key: (key) => this.#press(key), resize: this.redraw });

    const { snapshot, facts } = this.#loops;
    core.db.subscribe(turnChanged, snapshot.wake);
    core.db.subscribe(plansChanged, snapshot.wake);
    core.db.subscribe(reconnected, snapshot.wake);
    core.gate.onChange(snapshot.wake);
    core.holds.mirror.onChange(facts.wake);
    snapshot.wake();
    facts.wake();
  }

  get isOpen(): boolean {
    return this.#screen.isOpen;
  }

  readonly redraw = (): void => this.#loops.frames.wake();

  /** Waits for no harness: one that is being checked is ended with the server. */
  async close(): Promise<void> {
    const { frames, snapshot, facts } = this.#loops;
    this.#screen.close();
    void facts.stop();
    await Promise.all([frames.stop(), snapshot.stop()]);
  }

  #draw(): void {
    if (!this.#snapshot) return;

    const { url, core } = this.server;
    const { recent } = this.surroundings;
    const view = {
      ...this.#snapshot,
      url,
      link: this.#link,
      facts: this.#facts,
      recent,
      timeZone: core.timeZone(),
    };
    this.#screen.draw(render(view, { ...this.#screen.size, hasColors: process.stdout.hasColors() }));
  }

  #press({ name, ctrl }: Key): void {
    const { settings, log } = this.server.core;
    const key = `${ctrl ? '^' : ''}${name}`;

    if (key === 'q' || key === '^c') this.surroundings.quit();
    else if (key === '^z' && process.platform !== 'win32') this.#screen.suspend();
    else if (key === 'p') {
      settings
        .change({ isPaused: !settings.current.isPaused })
        .catch((error) => log.error('Pausing failed', error));
    } else if (key === 'l') this.#renewLink().catch((error) => log.error('No link could be made', error));
  }

  async #renewLink(): Promise<void> {
    this.#link = await this.server.signInLink();
    this.redraw();
  }
}
