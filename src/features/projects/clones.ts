import { basename, join, resolve } from 'node:path';
import { readConfined } from '../../base/confined-path.ts';
import { decodeText } from '../../base/decode.ts';
import { codeOf, messageOf } from '../../base/errors.ts';
import type { Logger } from '../../base/logger.ts';
import { clip, paragraphs } from '../../base/text.ts';
import type { ProjectSource } from '../../book/definition.ts';
import type { Agent } from '../../core/agents/agents.ts';
import type { Attempt } from '../../core/runner/ability.ts';
import { isReport } from '../../core/turns/turn.ts';
import { unlessAborted } from '../../process/abortable.ts';
import type { Environment } from '../../process/environment.ts';
import type { Supervisor } from '../../process/supervisor.ts';
import { Clone } from './clone.ts';
import { hasFile, type Project, pathOf, REPOSITORIES } from './folder.ts';
import { gitOf } from './git.ts';

interface ClonesDeps {
  supervisor: Supervisor;
  log: Logger;
  projectDir: string;
  dataDir: string;
  environment(): Environment;
}

const GUIDES = ['AGENTS.md', 'CLAUDE.md'];
const MAX_GUIDE_BYTES = 2 ** 20;
const MAX_GUIDE_CHARS = 32_000;
const REMOTE = /^([a-z][a-z+]*:\/\/|[\w.-]+@[\w.-]+:)/i;

/** Keeps the clones that books ask for with `USE PROJECT`. */
export class Clones {
  /** An agent's chats run side by side, and share an update that is under way. */
  readonly #updates = new Map<string, Promise<void>>();
  readonly #stopping = new AbortController();

  constructor(private readonly deps: ClonesDeps) {}

  /** Clones what is missing, and fetches for a turn that nobody attends. Returns what the agent should know. */
  async prepare(attempt: Attempt): Promise<string> {
    const { agent, turn, signal } = attempt;
    const notes = agent.definition.projects.map(async (source) => {
      const { name } = source;
      try {
        if (!isReport(turn) && hasFile({ agent, name }, '.git')) return '';

        // Git has a time limit of its own, and its silence is not the harness's.
        await attempt.waitFor(unlessAborted(this.#update(agent, source), signal));
        return `projects/${name} was fetched just now. Its origin/* branches are current; nothing was merged.`;
      } catch (error) {
        if (!signal.aborted) {
          this.deps.log.warn(`${agent.slug}: projects/${name} could not be fetched`, error);
        }
        return `projects/${name} could not be fetched, so it is missing or out of date. Say so in your reply. ${messageOf(error)}`;
      }
    });
    return paragraphs(...(await Promise.all(notes)));
  }

  async instructions(agent: Agent): Promise<string> {
    const sections = agent.definition.projects.map(async ({ name }) =>
      paragraphs(
        `## The project ${name}`,
        `projects/${name} in your workspace is your own clone of the user's repository. Commit your work there, on a branch.`,
        await guideOf({ agent, name }),
      ),
    );
    return paragraphs(...(await Promise.all(sections)));
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.allSettled(this.#updates.values());
  }

  #update(agent: Agent, { name, repository }: ProjectSource): Promise<void> {
    const { supervisor, projectDir, dataDir, environment } = this.deps;
    const key = `${basename(agent.workspace)}/${name}`;

    const clone = new Clone(
      gitOf(supervisor, environment(), this.#stopping.signal),
      { agent, name },
      REMOTE.test(repository) ? repository : resolve(projectDir, repository),
      join(dataDir, REPOSITORIES, basename(agent.workspace)),
    );
    const update = this.#updates.get(key) ?? clone.update().finally(() => this.#updates.delete(key));
    this.#updates.set(key, update);
    return update;
  }
}

/** One guide is often a link to the other, so the first that can be read counts. */
async function guideOf({ agent, name }: Project): Promise<string> {
  let problem = '';

  for (const file of GUIDES) {
    try {
      const text = decodeText(
        await readConfined(agent.workspace, pathOf(name, file), MAX_GUIDE_BYTES),
      ).trim();
      const rest = text.length > MAX_GUIDE_CHARS && 'Read the file for the rest.';
      if (text) return paragraphs(`Its ${file} says:`, clip(text, MAX_GUIDE_CHARS), rest);
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') problem ||= `Its ${file} could not be passed on: ${messageOf(error)}`;
    }
  }
  return problem;
}
