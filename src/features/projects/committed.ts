import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { codeOf } from '../../base/errors.ts';
import { keepInUse } from '../../base/in-use.ts';
import type { Logger } from '../../base/logger.ts';
import type { Agent } from '../../core/agents/agents.ts';
import { SKILL_FILE, type SkillFolder } from '../../core/agents/skills.ts';
import { fieldsOf } from './git/git.ts';
import type { Repositories } from './git/repositories.ts';
import type { Repository } from './git/repository.ts';

/** An `AGENTS.md` or a `CLAUDE.md`. */
export interface Guide {
  path: string;
  text: string;
}

interface Contents {
  /** The outermost first. */
  guides: Guide[];
  skills: SkillFolder[];
  fileCount: number;
}

const GUIDE = /(?:^|\/)(?:AGENTS|CLAUDE)\.md$/;
const NOT_ITS_OWN = /(?:^|\/)(?:node_modules|\.(?:claude|agents)\/skills)\//;
const SKILL_ROOTS = ['.claude/skills', '.agents/skills'];
const SKILL_HOMES = /^\.(?:claude|agents)(?:\/|$)/;
const MAX_GUIDES = 200;
const MAX_GUIDE_BYTES = 2 ** 20;

/** What the base of a project says to agents. It comes from the server's copy, since an agent can write a checkout. */
export class Committed {
  readonly #latest = new Map<string, { commit: string; contents: Contents }>();

  constructor(
    private readonly repositories: Repositories,
    private readonly log: Logger,
  ) {}

  /** Nothing, for a project that cannot be had. The context says why. */
  async of(agent: Agent, name: string): Promise<Contents> {
    const repository = this.repositories.of({ agent, name });
    const base = repository.exists && (await repository.base().catch(() => undefined));
    if (!base) return { guides: [], skills: [], fileCount: 0 };

    const { commit } = base;
    const known = this.#latest.get(repository.dir);
    if (known?.commit === commit && known.contents.skills.every(({ dir }) => existsSync(dir))) {
      return known.contents;
    }

    const contents: Contents = { guides: [], skills: [], fileCount: 0 };
    try {
      const files = fieldsOf(await repository.git(['ls-tree', '-r', '-z', '--name-only', commit]));
      contents.fileCount = files.length;
      contents.guides = await guidesAt(repository, commit, files);
      if (files.some((path) => SKILL_HOMES.test(path)))
        contents.skills = await skillsAt(repository, commit, name);
      this.#latest.set(repository.dir, { commit, contents });
    } catch (error) {
      this.log.warn(
        `${agent.slug}: the guides and skills of the project ${name} could not all be read`,
        error,
      );
    }
    return contents;
  }

  readonly skillFoldersOf = async (agent: Agent): Promise<SkillFolder[]> => {
    const all = await Promise.all(agent.definition.projects.map(({ name }) => this.of(agent, name)));
    const folders = all.flatMap(({ skills }) => skills);
    await keepInUse(folders.map(({ dir }) => dir));
    return folders;
  };
}

async function guidesAt(repository: Repository, commit: string, files: string[]): Promise<Guide[]> {
  const paths = files
    .filter((path) => GUIDE.test(path) && !NOT_ITS_OWN.test(path))
    .sort((one, other) => one.split('/').length - other.split('/').length)
    .slice(0, MAX_GUIDES);

  const guides = new Map<string, Guide>();
  for (const { path, id, type, bytes } of await lookUp(repository, commit, paths)) {
    // In one folder, a guide is often a link to the other, a copy of it, or a line that imports it.
    const key = `${dirname(path)} ${id}`;
    if (type !== 'blob' || bytes > MAX_GUIDE_BYTES || guides.has(key)) continue;

    const text = (await repository.git(['cat-file', 'blob', id])).trim();
    if (!/^(?:@(?:\.\/)?(?:AGENTS|CLAUDE)\.md)?$/.test(text)) guides.set(key, { path, text });
  }
  return [...guides.values()];
}

async function skillsAt(repository: Repository, commit: string, project: string): Promise<SkillFolder[]> {
  const folders: SkillFolder[] = [];

  for (const root of await lookUp(repository, commit, SKILL_ROOTS)) {
    if (root.type !== 'tree') continue;
    const names = fieldsOf(await repository.git(['ls-tree', '-z', '--name-only', root.id]));
    const files = names.map((name) => `${root.path}/${name}/${SKILL_FILE}`);
    const paths = (await lookUp(repository, commit, files)).map(({ path }) => dirname(path));

    for (const { path, id } of await lookUp(repository, commit, paths)) {
      folders.push({ path: `${project}/${path}`, dir: await unpack(repository, id) });
    }
  }
  return folders;
}

/** Those of the paths that exist. Links are followed as long as they stay in the commit. */
async function lookUp(repository: Repository, commit: string, paths: string[]) {
  const asked = paths.filter((path) => !/[\r\n]/.test(path));
  if (asked.length === 0) return [];

  const input = asked.map((path) => `${commit}:${path}\n`).join('');
  const output = await repository.git(['cat-file', '--batch-check', '--follow-symlinks'], { input });
  // A link that leads nowhere is answered in two lines.
  const answers = output.replace(/^((?:symlink|dangling|loop|notdir) \d+)\n.*$/gm, '$1').split('\n');

  return asked.flatMap((path, at) => {
    const [, id, type, bytes] = /^([\da-f]+) (blob|tree) (\d+)$/.exec(answers[at] ?? '') ?? [];
    return id ? { path, id, type, bytes: Number(bytes) } : [];
  });
}

/** Writes a tree out once, inside the server's copy, where its scripts can be run and not changed. */
async function unpack(repository: Repository, tree: string): Promise<string> {
  const dir = join(repository.dir, 'skills', tree);
  if (existsSync(dir)) return dir;

  await repository.withScratch(async (scratch) => {
    const files = join(scratch, 'files');
    await mkdir(files);
    await repository.git(
      ['-c', 'core.symlinks=false', '--work-tree', files, 'read-tree', '--reset', '-u', tree],
      { env: { GIT_INDEX_FILE: join(scratch, 'index') } },
    );

    await mkdir(dirname(dir), { recursive: true });
    await rename(files, dir).catch((error) => {
      // Another turn was quicker.
      if (codeOf(error) !== 'ENOTEMPTY') throw error;
    });
  });
  return dir;
}
