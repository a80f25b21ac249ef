import * as z from 'zod';
import { paragraphs } from '../../base/text.ts';
import type { Definition } from '../../book/definition.ts';
import type { Agent } from '../../core/agents/agents.ts';
import {
  type Ability,
  type Attempt,
  defineTool,
  type Preparation,
  type Tool,
} from '../../core/runner/ability.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import { copyKnowledge } from './copies.ts';
import { hasCopies } from './copy-folder.ts';
import type { Indexers } from './indexers.ts';
import { divide, knowledgeInstructions, roomIn } from './instructions.ts';
import { sourcesOf } from './names.ts';
import { HITS_PER_SEARCH, type Hit, search } from './search.ts';
import { idOf, labelOf, type SourceStatus, statusesOf } from './source.ts';

/** In characters. */
const PASSAGES_PER_MESSAGE = 6000;
const MOST_GAPS_NAMED = 5;

const searchInput = z.object({
  query: z
    .string()
    .min(1)
    .describe('Words that the passage is likely to hold, in the language of the sources.'),
});

/** Gives an agent its sources: in the instructions, in its workspace, by a tool, and with the message. */
export class Knowledge implements Ability {
  readonly #tool: Tool;
  /** By workspace: the revisions last copied into it. */
  readonly #copied = new Map<string, { revisions: string; done: Promise<void> }>();

  constructor(private readonly deps: StoreDeps & { projectDir: string; indexers: Indexers }) {
    this.#tool = defineTool({
      name: 'knowledge_search',
      description: 'Searches your knowledge by its words, and returns the best passages with their sources.',
      input: searchInput,
      run: async ({ query }, { agent }) => ({
        passages: await search(deps.db, sourcesOf(agent.definition).map(idOf), query, HITS_PER_SEARCH),
      }),
      toText: ({ passages }) => paragraphs(...passages.map(cite)) || 'Nothing matches. Try other words.',
    });
  }

  async instructions({ definition }: Agent, windowTokens: number): Promise<string> {
    if (definition.knowledge.length === 0) return '';
    return knowledgeInstructions(definition, await this.#statuses(definition), windowTokens);
  }

  async prepare(attempt: Attempt): Promise<Preparation> {
    const { agent } = attempt;
    if (agent.definition.knowledge.length === 0) {
      if (hasCopies(agent.workspace)) await this.#copy(agent, []);
      return {};
    }

    const sources = await this.#statuses(agent.definition);
    await this.#copy(agent, sources);
    return {
      tools: [this.#tool],
      context: paragraphs(await this.#passagesFor(attempt, sources), gapsIn(sources)),
    };
  }

  async #statuses(definition: Definition): Promise<SourceStatus[]> {
    const sources = sourcesOf(definition);
    await this.deps.indexers.started(sources);
    return statusesOf(this.deps.db, sources);
  }

  /** One after another, since an agent's chats share its workspace. A failure costs only this turn's copies. */
  #copy(agent: Agent, sources: SourceStatus[]): Promise<void> {
    const revisions = sources.map(({ id, revision }) => `${id} ${revision}`).join();
    const last = this.#copied.get(agent.workspace);
    if (last?.revisions === revisions && hasCopies(agent.workspace)) return last.done;

    const done: Promise<void> = Promise.resolve(last?.done)
      .then(() => copyKnowledge(this.deps, agent.workspace, sources))
      .catch((error) => {
        this.deps.log.warn(`The knowledge of ${agent.name} could not be copied to its workspace`, error);
        if (this.#copied.get(agent.workspace)?.done === done) this.#copied.delete(agent.workspace);
      });

    this.#copied.set(agent.workspace, { revisions, done });
    return done;
  }

  /** A bare model may be too small to use a tool well, or have none. */
  async #passagesFor(
    { windowTokens, text, capabilities }: Attempt,
    sources: SourceStatus[],
  ): Promise<string> {
    if (!capabilities.isBareModel) return '';

    const { searched } = divide(windowTokens, sources);
    const hits = await search(
      this.deps.db,
      searched.map(({ id }) => id),
      text,
      HITS_PER_SEARCH,
    );

    let room = roomIn(windowTokens, PASSAGES_PER_MESSAGE);
    const passages = hits.map(cite).filter((passage, at) => {
      room -= passage.length;
      return room >= 0 || at === 0;
    });
    return passages.length > 0
      ? paragraphs('Passages from your knowledge that may bear on the message:', ...passages)
      : '';
  }
}

function cite({ source, page, text }: Hit): string {
  return `[Source: ${source}${page ? `, page ${page}` : ''}]\n${text.trim()}`;
}

/** So that the agent does not take a missing answer for a no. */
function gapsIn(sources: SourceStatus[]): string {
  return sources
    .flatMap((status) => gapIn(status) ?? [])
    .slice(0, MOST_GAPS_NAMED)
    .join('\n');
}

function gapIn({ source, state, files, indexedFiles, error }: SourceStatus): string | undefined {
  const name = `Your source ${labelOf(source)}`;
  const originals = source.kind === 'path' && files > 0 ? ' The files themselves are in knowledge/.' : '';

  if (state === 'indexing') return `${name} is still being indexed.`;
  if (indexedFiles === 0) return `${name} cannot be read.${originals}`;
  return indexedFiles < files ? `${name} cannot be read in part. ${error}${originals}` : undefined;
}
