import { join } from 'node:path';
import { clip, paragraphs } from '../../base/text.ts';
import type { Agent } from '../../core/agents/agents.ts';
import type { Guards } from '../../core/agents/lent-folders.ts';
import {
  readSkills,
  readSkillsAt,
  SKILL_FILE,
  type Skill,
  type SkillFolder,
  type SkillReading,
} from '../../core/agents/skills.ts';
import type { Ability, Attempt } from '../../core/runner/ability.ts';
import { useStateFolder } from '../../core/runner/state-folder.ts';
import type { Capabilities } from '../../harness/capabilities.ts';
import { writeCopies } from './copies.ts';
import { readSkillTool } from './tool.ts';

interface Sources {
  dataDir: string;
  guards(): Promise<Guards>;
  committed(agent: Agent): Promise<SkillFolder[]>;
}

/** Shared between the skills of a harness that cannot read them later. */
const MAX_INLINE_CHARS = 32_000;

/** Skills are read at each attempt, so an edit holds from the next turn on every node. */
export function skillAbility(sources: Sources): Ability {
  return {
    async prepare(attempt) {
      const skills = await skillsOf(sources, attempt);
      if (skills.length === 0) return {};

      const readable = skills.map(({ dir }) => dir);
      const { loadsSkills } = attempt.capabilities;
      if (loadsSkills === 'anywhere' || (loadsSkills === 'in-the-sandbox' && attempt.confinement)) {
        const root = useStateFolder(sources.dataDir, attempt.agent.workspace, 'skills', attempt.turn);
        const skillsDir = await writeCopies(root, skills);
        return { skillsDir, readable: [...readable, skillsDir] };
      }

      return {
        instructions: paragraphs('## Skills', describe(skills, attempt.capabilities)),
        tools: [readSkillTool(skills)],
        readable,
      };
    },
  };
}

/** Of two with one name, the book's goes before a project's, and a later line's before an earlier one's. */
async function skillsOf(sources: Sources, attempt: Attempt): Promise<Skill[]> {
  const { agent } = attempt;
  const readings: SkillReading[] = [];

  for (const folder of await sources.committed(agent)) readings.push(await readSkills([folder]));
  for (const path of agent.definition.skills) readings.push(await readSkillsAt(path, await sources.guards()));

  for (const problem of readings.flatMap(({ problems }) => problems)) attempt.warn(problem, 0);
  const byName = new Map(readings.flatMap(({ skills }) => skills).map((skill) => [skill.name, skill]));
  return [...byName.values()];
}

function describe(skills: Skill[], { hasTools, writesFiles }: Capabilities): string {
  if (hasTools) {
    return paragraphs(
      'When a task fits one of these skills, first read it with read_skill, and then follow it.',
      skills.map(({ name, description }) => `- ${name}: ${description}`).join('\n'),
    );
  }
  if (writesFiles) {
    return paragraphs(
      "When a task fits one of these skills, first read its file, and then follow it. Its paths start from that file's folder.",
      skills.map((it) => `- ${it.name}: ${it.description} (${join(it.dir, SKILL_FILE)})`).join('\n'),
    );
  }

  const share = Math.floor(MAX_INLINE_CHARS / skills.length);
  return paragraphs(
    'When a task fits one of these skills, follow it.',
    ...skills.map((it) => paragraphs(`### ${it.name}`, it.description, clip(it.body, share))),
  );
}
