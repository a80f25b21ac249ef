import * as z from 'zod';
import { readConfined } from '../../base/confined-path.ts';
import { decodeText } from '../../base/decode.ts';
import { codeOf, Fault } from '../../base/errors.ts';
import { MAX_SKILL_FILE_BYTES, type Skill } from '../../core/agents/skills.ts';
import { defineTool, type Tool } from '../../core/runner/ability.ts';
import { textOf } from './copies.ts';

const Input = z.object({
  name: z.string(),
  file: z
    .string()
    .optional()
    .describe("A further file that the skill names, by its path in the skill's folder"),
});

export function readSkillTool(skills: Skill[]): Tool {
  return defineTool({
    name: 'read_skill',
    description: "Read a skill's instructions, or one of its files.",
    input: Input,
    async run({ name, file }) {
      const skill = skills.find((it) => it.name === name);
      if (!skill) {
        const message = `There is no skill "${name}". The skills are: ${skills.map((it) => it.name).join(', ')}.`;
        throw new Fault('not-found', 'unknown_skill', message);
      }
      return file ? readFile(skill, file) : textOf(skill);
    },
  });
}

async function readFile({ name, dir }: Skill, file: string): Promise<string> {
  try {
    return decodeText(await readConfined(dir, file, MAX_SKILL_FILE_BYTES));
  } catch (error) {
    if (!['ENOENT', 'ENOTDIR', 'outside_workspace'].includes(codeOf(error) ?? '')) throw error;
    const message = `The skill ${name} has no file "${file}". Give a path in its folder, as the skill writes it.`;
    throw new Fault('not-found', 'file_not_found', message);
  }
}
