import { posix } from 'node:path';
import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { paragraphs } from '../../base/text.ts';
import { type Attempt, defineTool, type Preparation, type Tool } from '../../core/runner/ability.ts';
import type { Committed, Guide } from './committed.ts';

const MAX_GUIDE_CHARS = 32_000;
const CHECKOUT =
  "You have a checkout of the user's repository for this chat or plan alone, and the context says where. Commit your work there, on a branch. The user is shown each such branch as a change, to review and merge, so you need not push.";

const Input = z.object({ project: z.string(), path: z.string() });

/** What an agent is told of its projects ahead of any message. Guides that do not fit are read on demand. */
export async function prepareGuides(
  committed: Committed,
  { agent, capabilities }: Attempt,
): Promise<Preparation> {
  const sections: string[] = [];
  const unread = new Map<string, Guide[]>();

  for (const { name } of agent.definition.projects) {
    const { guides } = await committed.of(agent, name);
    let room = MAX_GUIDE_CHARS;
    const shown = guides.filter(({ text }) => {
      const fits = text.length <= room;
      if (fits) room -= text.length;
      return fits;
    });

    const rest = guides.filter((guide) => !shown.includes(guide));
    if (rest.length > 0) unread.set(name, rest);
    sections.push(
      paragraphs(
        `## The project ${name}`,
        capabilities.writesFiles && CHECKOUT,
        ...shown.map(quote),
        rest.length > 0 &&
          `Before you work in the folder of one of these, read it with read_guide: ${rest.map(({ path }) => path).join(', ')}`,
      ),
    );
  }
  return { instructions: paragraphs(...sections), tools: unread.size > 0 ? [readGuideTool(unread)] : [] };
}

function quote({ path, text }: Guide): string {
  const folder = posix.dirname(path.replace(/\.claude\/(?=CLAUDE\.md$)/, ''));
  return paragraphs(folder === '.' ? `Its ${path} says:` : `For work in ${folder}/, its ${path} says:`, text);
}

function readGuideTool(unread: Map<string, Guide[]>): Tool {
  return defineTool({
    name: 'read_guide',
    description: "Read one of a project's AGENTS.md or CLAUDE.md files, as the user committed it.",
    input: Input,
    async run({ project, path }) {
      const guide = unread.get(project)?.find((it) => it.path === path);
      if (guide) return guide.text;
      throw new Fault('not-found', 'unknown_guide', 'Name a project and a path that your instructions list.');
    },
  });
}
