import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import * as z from 'zod';
import { readConfined } from '../../base/confined-path.ts';
import { decodeText } from '../../base/decode.ts';
import { Fault, messageOf } from '../../base/errors.ts';
import { folderProblem, type Guards } from './lent-folders.ts';

export const SKILL_FILE = 'SKILL.md';
export const MAX_SKILL_FILE_BYTES = 2 ** 18;

const FRONT_MATTER = /^---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)(.*)$/s;
const NAME_RULE = 'Give it a "name" of up to 64 lower-case letters, digits and single hyphens.';
const DESCRIPTION_RULE = 'Give it a "description" of up to 1,024 characters, which says when to use it.';
/** With these a harness would run a command, or allow one, unasked. */
const IGNORED_FIELDS = ['hooks', 'allowed-tools'];
const INLINE_COMMAND = /(?:^|\s)!`|^```!/m;

const Fields = z.looseObject(
  {
    name: z.string(NAME_RULE).regex(/^(?=.{1,64}$)[a-z\d]+(?:-[a-z\d]+)*$/, NAME_RULE),
    description: z.string(DESCRIPTION_RULE).trim().min(1, DESCRIPTION_RULE).max(1024, DESCRIPTION_RULE),
  },
  'Begin it with a "name" and a "description" between two lines of "---".',
);

/** Instructions for one kind of task, in the Agent Skills format. */
export interface Skill {
  name: string;
  /** On one line. */
  description: string;
  /** The real path of the folder with its files and scripts. */
  dir: string;
  /** Its `SKILL.md`, less the front matter. */
  body: string;
}

/** A folder that should hold one skill. */
export interface SkillFolder {
  /** As people know it. Its last part names a skill that gives no name. */
  path: string;
  /** Absolute. */
  dir: string;
}

export interface SkillReading {
  skills: Skill[];
  /** Why a skill is left out. */
  problems: string[];
  /** What a skill asks for in vain. */
  remarks: string[];
}

/** What a `USE SKILLS` path holds now. A change in any of `folders` may change that. */
export async function readSkillsAt(
  path: string,
  guards: Guards,
): Promise<SkillReading & { folders: string[] }> {
  const dir = resolve(guards.projectDir, path);
  const none = (problem: string, folders: string[] = []) => ({
    skills: [],
    problems: [problem],
    remarks: [],
    folders,
  });

  let inside: SkillFolder[];
  try {
    if (!statSync(dir).isDirectory()) return none(`"${path}" is a file. Name the folder of a skill.`);
    inside = hasSkill({ dir }) ? [{ path, dir }] : foldersIn({ path, dir });
  } catch (error) {
    const cause = existsSync(dir) ? `cannot be read. ${messageOf(error)}` : 'does not exist.';
    return none(`"${path}" ${cause} A path is read from the book's folder.`);
  }

  const folders = [dir, ...inside.map((folder) => folder.dir)];
  const found = inside.filter(hasSkill);
  if (found.length === 0) {
    return none(`"${path}" holds no skill. Each is a folder with a ${SKILL_FILE} in it.`, folders);
  }

  const refusals = found.map((folder) => folderProblem({ path: folder.path, isWritable: false }, guards));
  const reading = await readSkills(found.filter((_, at) => refusals[at] === null));
  return { ...reading, problems: [...refusals.filter((it) => it !== null), ...reading.problems], folders };
}

/** Reads folders in the Agent Skills format. A faulty one costs no other. */
export async function readSkills(folders: SkillFolder[]): Promise<SkillReading> {
  const reading: SkillReading = { skills: [], problems: [], remarks: [] };

  for (const folder of folders) {
    const file = `"${folder.path}/${SKILL_FILE}"`;
    try {
      const { skill, fields } = await readSkill(folder);
      if (reading.skills.some(({ name }) => name === skill.name)) {
        throw invalid(`Another skill is named "${skill.name}" too. Rename one of them.`);
      }
      if (fields['disable-model-invocation'] === true) {
        reading.remarks.push(`${file} is not offered, since it has "disable-model-invocation".`);
        continue;
      }
      reading.skills.push(skill);

      const ignored = IGNORED_FIELDS.filter((field) => field in fields).map((field) => `"${field}"`);
      if (INLINE_COMMAND.test(skill.body)) ignored.push('commands after "!"');
      if (ignored.length > 0) {
        const remedy = "Only the book's PERMISSIONS and ALLOW lines let a command run.";
        reading.remarks.push(`In ${file}, these have no effect: ${ignored.join(', ')}. ${remedy}`);
      }
    } catch (error) {
      reading.problems.push(`The skill in ${file} is left out. ${messageOf(error)}`);
    }
  }
  return reading;
}

async function readSkill(folder: SkillFolder): Promise<{ skill: Skill; fields: Record<string, unknown> }> {
  const dir = realpathSync.native(folder.dir);
  const text = decodeText(await readConfined(dir, SKILL_FILE, MAX_SKILL_FILE_BYTES));
  const [, head = '', body = ''] = FRONT_MATTER.exec(text) ?? [];

  const written = await parseYaml(head);
  const parsed = Fields.safeParse(written && { name: basename(folder.path), ...written });
  if (!parsed.success) throw invalid(parsed.error.issues.map(({ message }) => message).join(' '));

  const { name, description } = parsed.data;
  const skill = { name, description: description.replace(/\s+/g, ' '), dir, body: body.trim() };
  return { skill, fields: parsed.data };
}

async function parseYaml(head: string): Promise<object | null> {
  const { parseDocument } = await import('yaml');
  // Harnesses forgive a colon in a description, so many skills have one.
  const quoted = head.replace(
    /^(description:[ \t]+)([^\s"'|>].*: .*)$/m,
    (_, key, value) => key + JSON.stringify(value),
  );
  const document = parseDocument(quoted);

  const [error] = document.errors;
  if (error) throw invalid(`Its line ${(error.linePos?.[0].line ?? 0) + 1} is not valid YAML. Correct it.`);
  const value: unknown = document.toJS();
  return typeof value === 'object' ? value : null;
}

function foldersIn({ path, dir }: SkillFolder): SkillFolder[] {
  return readdirSync(dir)
    .filter((name) => !name.startsWith('.'))
    .sort()
    .map((name) => ({ path: `${path}/${name}`, dir: join(dir, name) }))
    .filter((folder) => existsSync(folder.dir) && statSync(folder.dir).isDirectory());
}

function hasSkill({ dir }: { dir: string }): boolean {
  return existsSync(join(dir, SKILL_FILE));
}

function invalid(message: string): Fault {
  return new Fault('invalid', 'invalid_skill', message);
}
