import { clip, paragraphs } from '../../base/text.ts';
import type { Agent } from '../../core/agents/agents.ts';
import type { Repositories } from './git/repositories.ts';
import type { Repository } from './git/repository.ts';

const GUIDES = ['AGENTS.md', 'CLAUDE.md'];
const MAX_GUIDE_CHARS = 32_000;

/** What an agent is told of its projects ahead of any message. */
export async function projectInstructions(repositories: Repositories, agent: Agent): Promise<string> {
  const sections = agent.definition.projects.map(async ({ name }) =>
    paragraphs(
      `## The project ${name}`,
      "You have a checkout of the user's repository for this chat or plan alone, and the context says where. Commit your work there, on a branch. The user is shown each such branch as a change, to review and merge, so you need not push.",
      // The context says why a project cannot be read.
      await guideOf(repositories.of({ agent, name })).catch(() => ''),
    ),
  );
  return paragraphs(...(await Promise.all(sections)));
}

/** As the user committed it. One guide is often a link to the other, so the first plain file counts. */
async function guideOf(repository: Repository): Promise<string> {
  const listing = await repository.git(['ls-tree', (await repository.base()).commit, ...GUIDES]);
  const [, blob, file] = /^100\d+ blob (\w+)\t(.+)$/m.exec(listing) ?? [];
  const text = blob && (await repository.git(['cat-file', 'blob', blob])).trim();
  if (!text) return '';

  const rest = text.length > MAX_GUIDE_CHARS && 'Read the file for the rest.';
  return paragraphs(`Its ${file} says:`, clip(text, MAX_GUIDE_CHARS), rest);
}
