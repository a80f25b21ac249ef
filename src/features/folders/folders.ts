import { statSync } from 'node:fs';
import { join } from 'node:path';
import { SECOND_MS } from '../../base/clock.ts';
import { Loop } from '../../base/loop.ts';
import type { Agent, Agents } from '../../core/agents/agents.ts';
import { FolderWatcher } from '../../core/agents/folder-watcher.ts';
import { cancel } from '../../core/turns/end.ts';
import { turnsById } from '../../core/turns/queries.ts';
import type { Turn } from '../../core/turns/turn.ts';
import type { Tx } from '../../db/database.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import { topic } from '../../db/signals.ts';
import { answer, refuse } from './answer.ts';
import { forget, type Reading, readDropped, take } from './dropped.ts';
import { QUEUED, queuedNames, stampOf, statQueued } from './files.ts';

/** Finds new folders, and changes on a volume that sends no events. */
const SWEEP_MS = 5 * SECOND_MS;
/** A sweep costs one `stat` an agent, so with hundreds of them it comes less often. */
const SWEEP_MS_PER_AGENT = 30;
const NO_HURRY = Number.POSITIVE_INFINITY;
/** How long a file must stay unchanged. The less it looks whole, the longer its writer is waited for. */
const QUIET_MS = { whole: SECOND_MS, unterminated: 3 * SECOND_MS, faulty: 10 * SECOND_MS };
/** An agent's further files wait in their folder. */
const MAX_OPEN_FILES = 100;

const REWRITTEN = { code: 'file_changed', message: 'Its file changed, and is answered anew.' };

const fileTurnEnded = topic('file-turn-ended');

export function announceFileTurn(tx: Tx, { turn }: { turn: Turn }): void {
  if (turn.source === 'file') tx.publish(fileTurnEnded, undefined);
}

interface Taken {
  agentId: string;
  name: string;
  hash: string;
  turnId: string;
  isOpen: boolean;
}

interface Sighting {
  stamp: string;
  since: number;
  /** Of the file as it was when last read, which spares reading it again while its turn waits. */
  hash?: string;
}

/** Answers the transcripts that are dropped into each workspace's `messages/queued/`. */
export class MessageFolders {
  readonly #loop: Loop;
  readonly #watcher: FolderWatcher;
  #watched = '';
  /** By agent id, and then by file name. */
  readonly #sightings = new Map<string, Map<string, Sighting>>();

  constructor(private readonly deps: StoreDeps & { agents: Agents }) {
    this.#loop = new Loop('Reading the message folders', deps, (signal) => this.#round(signal));
    this.#watcher = new FolderWatcher(deps.log, this.#loop.wake);
  }

  start(): void {
    this.deps.db.subscribe(fileTurnEnded, this.#loop.wake);
    this.#loop.wake();
  }

  async stop(): Promise<void> {
    await this.#loop.stop();
    this.#watcher.stop();
  }

  async #round(signal: AbortSignal): Promise<number> {
    const { agents } = this.deps;
    const taken = await this.#readTaken();
    const ids = new Set([
      ...this.#watch(),
      ...taken.map(({ agentId }) => agentId),
      ...this.#sightings.keys(),
    ]);

    let restMs = Math.max(SWEEP_MS, agents.list().length * SWEEP_MS_PER_AGENT);
    for (const id of ids) {
      const agent = agents.find(id);
      if (!agent || signal.aborted) continue;

      const own = taken.filter(({ agentId }) => agentId === id);
      restMs = Math.min(restMs, await this.#guarded(agent, QUEUED, () => this.#visit(agent, own)));
    }
    return restMs;
  }

  async #readTaken(): Promise<Taken[]> {
    const { db } = this.deps;
    const files = await db.sql
      .selectFrom('droppedFiles')
      .select(['agentId', 'name', 'hash', 'turnId'])
      .execute();
    const turns = await turnsById(
      db,
      files.map(({ turnId }) => turnId),
    );
    return files.map((file) => ({ ...file, isOpen: turns.get(file.turnId)?.endedAt === null }));
  }

  /** Watches the folders that exist, and returns the ids of their agents. */
  #watch(): string[] {
    const found = this.deps.agents.list().flatMap(({ id, workspace }) => {
      const path = join(workspace, QUEUED);
      const identity = identityOf(path);
      return identity ? { id, path, identity } : [];
    });

    const watched = JSON.stringify(found);
    if (watched !== this.#watched) this.#watcher.watch(found.map(({ path }) => path));
    this.#watched = watched;
    return found.map(({ id }) => id);
  }

  /** Each step from here on says how soon to look again. */
  async #visit(agent: Agent, taken: Taken[]): Promise<number> {
    const { db } = this.deps;
    for (const file of taken.filter(({ isOpen }) => !isOpen)) {
      await this.#guarded(agent, file.name, async () => {
        await answer(db, agent.workspace, file.turnId, file);
        return NO_HURRY;
      });
    }

    const byName = new Map(taken.map((file) => [file.name, file]));
    const names = agent.isArchived ? [] : queuedNames(agent.workspace);
    const room = Math.max(MAX_OPEN_FILES - taken.filter(({ isOpen }) => isOpen).length, 0);
    const current = [
      ...names.filter((name) => byName.get(name)?.isOpen),
      ...names.filter((name) => !byName.has(name)).slice(0, room),
    ];

    let restMs = NO_HURRY;
    for (const [name, sighting] of this.#sight(agent, current)) {
      const look = (): Promise<number> => this.#lookAt(agent, name, sighting, byName.get(name));
      restMs = Math.min(restMs, await this.#guarded(agent, name, look));
    }
    return restMs;
  }

  /** Notes since when each file has been as it is. A file's own times are those of another machine's clock. */
  #sight({ id, workspace }: Agent, names: string[]): Map<string, Sighting> {
    const sightings = new Map<string, Sighting>();

    for (const name of names) {
      const stats = statQueued(workspace, name);
      if (!stats) continue;

      const [stamp, earlier] = [stampOf(stats), this.#sightings.get(id)?.get(name)];
      sightings.set(name, earlier?.stamp === stamp ? earlier : { stamp, since: this.deps.clock.now() });
    }

    if (sightings.size > 0) this.#sightings.set(id, sightings);
    else this.#sightings.delete(id);
    return sightings;
  }

  async #lookAt(agent: Agent, name: string, sighting: Sighting, taken: Taken | undefined): Promise<number> {
    const { db, clock, log } = this.deps;
    if (taken && sighting.hash === taken.hash) return NO_HURRY;

    const quietMs = clock.now() - sighting.since;
    if (!taken && quietMs < QUIET_MS.whole) return QUIET_MS.whole - quietMs;

    const reading = await readDropped(agent.workspace, name);
    const stats = statQueued(agent.workspace, name);
    if (!reading || !stats || stampOf(stats) !== sighting.stamp) return QUIET_MS.whole;
    sighting.hash = reading.hash;

    if (taken) {
      if (reading.hash === taken.hash) return NO_HURRY;
      await db.write(async (tx) => {
        if ((await cancel(tx, taken.turnId, REWRITTEN))?.state === 'cancelled') await forget(tx, taken);
      });
      return QUIET_MS.whole;
    }

    if (quietMs < quietMsFor(reading)) return quietMsFor(reading) - quietMs;
    if (reading.fault) {
      await refuse(agent.workspace, name, reading);
      log.warn(`${agent.name}: ${name} was moved to messages/failed. ${reading.fault.message}`);
    } else {
      await db.write((tx) => take(tx, agent, { name, stamp: sighting.stamp }, reading));
    }
    return NO_HURRY;
  }

  /** An agent can make anything of its workspace, and that must stop no other file or agent. */
  async #guarded(agent: Agent, name: string, step: () => Promise<number>): Promise<number> {
    try {
      return await step();
    } catch (error) {
      this.deps.log.warn(`${agent.name}: ${name} could not be dealt with, and will be tried again`, error);
      return NO_HURRY;
    }
  }
}

function quietMsFor({ fault, endsWithLineBreak }: Reading): number {
  if (fault) return QUIET_MS.faulty;
  return endsWithLineBreak ? QUIET_MS.whole : QUIET_MS.unterminated;
}

/** Tells a folder from an earlier one of the same name. Nothing is read through this path. */
function identityOf(path: string): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isDirectory() ? `${stats.ino} ${stats.birthtimeMs}` : undefined;
  } catch {
    return undefined;
  }
}
