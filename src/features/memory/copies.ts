import { writeConfined } from '../../base/confined-path.ts';
import type { Agent } from '../../core/agents/agents.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import { readMemory } from './entries.ts';

const HEADING = '# Memory\n\nA copy of what `memory_write` saved. Editing this file changes nothing.\n\n';

/** Keeps MEMORY.md in a workspace. */
export class Copies {
  #writing = Promise.resolve();

  constructor(private readonly deps: StoreDeps) {}

  /** One at a time, and each reads afresh, so the last to finish has every entry. */
  refresh(agent: Agent): Promise<void> {
    this.#writing = this.#writing
      .then(() => this.#write(agent))
      .catch((error) => this.deps.log.warn(`MEMORY.md of ${agent.slug} could not be written`, error));
    return this.#writing;
  }

  async #write(agent: Agent): Promise<void> {
    const entries = await readMemory(this.deps.db, agent);
    const items = entries.map(({ text }) => `- ${text.replaceAll('\n', '\n  ')}\n`);
    await writeConfined(agent.workspace, 'MEMORY.md', HEADING + items.join(''));
  }
}
