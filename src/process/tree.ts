import { setTimeout as delay } from 'node:timers/promises';
import { readProcessTable } from './process-table.ts';

/** Holds a mark for each supervisor above a process, so that one Retinue started by another is covered too. */
export const MARK_VARIABLE = 'RETINUE_RUN';

const TERMINATE_GRACE_MS = 3000;
const KILL_GRACE_MS = 2000;
const CHECK_INTERVAL_MS = 25;

interface Ending {
  graceMs?: number;
  /** Of a child that lives or has exited this instant: the system reuses no id while its group has members. */
  groupId?: number;
  /** A member that is spared the SIGTERM. */
  wrapperId?: number;
}

/**
 * Every process that descends from a child of ours. Harnesses run their tools in new sessions, so a process
 * group is not enough: a member is known by the mark in its environment, or by its parent or group leader.
 */
export class ProcessTree {
  /** Start times by process id. An id alone is never trusted, since the system hands it out again. */
  readonly #known = new Map<number, string>();

  constructor(private readonly mark: string) {}

  /** The living members. Those seen once are remembered, even if they clear their mark and lose their parent. */
  members(groupId?: number): number[] {
    const table = readProcessTable().filter(({ pid }) => pid !== process.pid);
    const isMarked = new RegExp(`${MARK_VARIABLE}=[\\w.,-]*${this.mark}`);
    const members = new Set<number>();

    let found = table.filter(
      (entry) =>
        entry.groupId === groupId ||
        this.#known.get(entry.pid) === entry.startedAt ||
        isMarked.test(entry.environment()),
    );
    while (found.length > 0) {
      for (const { pid, startedAt } of found) {
        members.add(pid);
        this.#known.set(pid, startedAt);
      }
      found = table.filter(
        (entry) => !members.has(entry.pid) && (members.has(entry.parentPid) || members.has(entry.groupId)),
      );
    }
    return [...members];
  }

  /** SIGTERM, and SIGKILL for what is left. Returns the ids of any that could not be ended. */
  async end({ graceMs = TERMINATE_GRACE_MS, groupId, wrapperId }: Ending = {}): Promise<number[]> {
    const members = this.members(groupId);
    if (members.length === 0) return [];

    signalAll(
      members.filter((pid) => pid !== wrapperId),
      'SIGTERM',
    );
    return (await this.#survivorsAfter(graceMs)).length === 0 ? [] : this.kill();
  }

  /** Freezes the tree first, so that no member forks between the listing and the signal. */
  kill(): Promise<number[]> {
    const frozen = new Set<number>();
    for (
      let fresh = this.members();
      fresh.length > 0;
      fresh = this.members().filter((pid) => !frozen.has(pid))
    ) {
      signalAll(fresh, 'SIGSTOP');
      for (const pid of fresh) frozen.add(pid);
    }

    if (frozen.size === 0) return Promise.resolve([]);

    signalAll([...frozen], 'SIGKILL');
    return this.#survivorsAfter(KILL_GRACE_MS);
  }

  async #survivorsAfter(waitMs: number): Promise<number[]> {
    const deadline = performance.now() + waitMs;
    for (;;) {
      const survivors = this.members();
      if (survivors.length === 0 || performance.now() >= deadline) return survivors;
      await delay(CHECK_INTERVAL_MS);
    }
  }
}

function signalAll(pids: number[], signal: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // Gone already, or beyond our rights, in which case it is reported as a survivor.
    }
  }
}
