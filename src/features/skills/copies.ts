import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeConfined } from '../../base/confined-path.ts';
import { keepInUse } from '../../base/in-use.ts';
import { paragraphs } from '../../base/text.ts';
import { SKILL_FILE, type Skill } from '../../core/agents/skills.ts';
import { OUR_SERVER } from '../../harness/native.ts';

/** What an agent reads when it turns to a skill. */
export function textOf({ dir, body }: Skill): string {
  return paragraphs(
    `This skill's files and scripts are in ${dir}, which you cannot change. Its relative paths start from there. Run a script by its whole path.`,
    body.replace(/\$\{CLAUDE_SKILL_DIR\}/g, () => dir),
  );
}

/**
 * Writes skills out for a harness to load, with nothing that it would run or allow by itself: no field but the name and
 * the description, no inline command, and no other file. The folder is named for its content, so an edit replaces a
 * warm session.
 */
export async function writeCopies(root: string, skills: Skill[]): Promise<string> {
  const copies = skills.map((skill) => ({
    path: join('skills', skill.name, SKILL_FILE),
    text: copyOf(skill),
  }));
  const digest = createHash('sha256').update(JSON.stringify(copies)).digest('hex').slice(0, 16);
  const dir = join(root, digest, OUR_SERVER);

  for (const { path, text } of copies) {
    if (!existsSync(join(dir, path))) await writeConfined(dir, path, text);
  }
  await keepInUse([join(root, digest)]);
  return dir;
}

function copyOf(skill: Skill): string {
  // A harness may take three hyphens anywhere for the end of the front matter.
  const description = JSON.stringify(skill.description.replace(/-{3,}/g, '—'));
  const text = textOf(skill)
    .replace(/(?<=^|\s)!`/g, 'the output of `')
    .replace(/```!/g, '```sh');
  return `---\nname: "${skill.name}"\ndescription: ${description}\n---\n\n${text}\n`;
}
