import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { SessionSpec } from '../contract.ts';

/** The folder of `NAME/SKILL.md`, if the harness is to load skills itself. */
export function skillsRootOf({ skillsDir }: SessionSpec): string | undefined {
  return skillsDir && join(skillsDir, 'skills');
}

/** For a harness that looks only in a folder of its own. */
export function skillFilesOf(spec: SessionSpec): Record<string, string> {
  const root = skillsRootOf(spec);
  if (!root) return {};

  const paths = readdirSync(root).map((name) => `${name}/SKILL.md`);
  return Object.fromEntries(paths.map((path) => [`skills/${path}`, readFileSync(join(root, path), 'utf8')]));
}
