import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, isAbsolute, relative, resolve } from 'node:path';
import { isInside } from '../../base/confined-path.ts';
import { packagePath } from '../../base/package.ts';
import type { Definition, LentFolder } from '../../book/definition.ts';
import { linksAlong } from '../../process/mounts.ts';

/** What `USE FOLDER` must not give away. Paths are absolute, or relative to the project folder. */
export interface Guards {
  projectDir: string;
  /** No lent folder holds one of these, or lies in one. */
  secrets: string[];
  /** The server believes or runs what is in these, so no writable folder holds one. */
  trusted: string[];
  /** Some agent can put links in these. */
  writable: string[];
}

/** What is known of a project beyond its folder. */
interface Known {
  database?: string;
  definitions?: Definition[];
  /** From `sourcesOf`. */
  sources?: string[];
}

export function guardsOf(
  projectDir: string,
  { database, definitions = [], sources = [] }: Known = {},
): Guards {
  const named = definitions.flatMap((definition) => [
    ...programsOf(definition, projectDir),
    ...definition.projects.map(({ repository }) => repository),
    // A source could be swapped for a link, but no link inside one is followed out of it.
    ...definition.knowledge.flatMap((source) => (source.kind === 'path' ? dirname(source.path) : [])),
  ]);
  const folders = definitions.flatMap(({ folders }) => folders);
  return {
    projectDir,
    secrets: ['.env', '.retinue', ...(database && isAbsolute(database) ? [database] : [])],
    trusted: ['agents', ...sources, ...named, packagePath('dist'), process.execPath],
    writable: folders.filter(({ isWritable }) => isWritable).map(({ path }) => path),
  };
}

/** The files that a book's command lines name. One that is missing counts too, or an agent could supply it. */
function programsOf({ harnesses, mcpServers, schedules }: Definition, projectDir: string): string[] {
  const lines = [
    ...harnesses.map(({ dir, args }) => ({ dir, words: args })),
    ...mcpServers.flatMap((it) =>
      it.kind === 'command' ? { dir: it.dir, words: [it.command, ...it.args] } : [],
    ),
    ...schedules.flatMap(({ gate }) => (gate ? { dir: gate.dir, words: gate.command } : [])),
  ];
  return lines.flatMap(({ dir, words }) =>
    words.flatMap((word) => {
      const path = resolve(projectDir, dir, word.replace(/:\w+$/, ''));
      return (existsSync(path) ? !statSync(path).isDirectory() : /\/[^/]+$/.test(word)) ? path : [];
    }),
  );
}

/** The folders that may be lent, by their real paths, and why the others may not. */
export function lend(folders: LentFolder[], guards: Guards): { lent: LentFolder[]; refusals: string[] } {
  const problems = folders.map((folder) => folderProblem(folder, guards));
  return {
    lent: folders
      .filter((_, at) => problems[at] === null)
      .map((folder) => ({ ...folder, path: realPathOf(resolve(guards.projectDir, folder.path)) })),
    refusals: problems.filter((problem) => problem !== null),
  };
}

/** Why a folder cannot be lent, if it cannot. */
export function folderProblem({ path, isWritable }: LentFolder, guards: Guards): string | null {
  const { projectDir } = guards;
  const written = resolve(projectDir, path);
  const refusal = (cause: string): string => `The folder "${path}" is not lent, since ${cause}`;
  const nameOf = (other: string): string => `"${relative(projectDir, resolve(projectDir, other)) || '.'}"`;

  if (!existsSync(written)) return refusal("it does not exist. A path is read from the book's folder.");
  if (!statSync(written).isDirectory()) return refusal('it is a file. Name a folder, or use KNOWLEDGE.');

  const real = realpathSync.native(written);
  const placesOf = (other: string): string[] => placesOnTheWayTo(resolve(projectDir, other));
  const holds = (other: string): boolean => placesOf(other).some((place) => isInside(real, place));
  const contains = (other: string, inner: string): boolean =>
    isInside(realPathOf(resolve(projectDir, other)), inner);

  const secret = guards.secrets.find((other) => holds(other) || contains(other, real));
  if (secret) return refusal(`it would show what is in ${nameOf(secret)}. Name a folder beside that.`);

  const links = linksAlong(written);
  const outer = [...guards.writable, ...guards.secrets].find((it) =>
    links.some((link) => contains(it, link)),
  );
  if (outer)
    return refusal(`an agent could have made the link to it in ${nameOf(outer)}. Name the real folder.`);

  if (!isWritable) return null;
  const trusted = contains('agents', real) ? 'agents' : guards.trusted.find(holds);
  const remedy = 'Leave out "writable", or name a folder that no book reads from.';
  return trusted
    ? refusal(`the agent could change ${nameOf(trusted)}, which the server reads or runs. ${remedy}`)
    : null;
}

/** Whoever can change one of these decides what the path holds. */
function placesOnTheWayTo(path: string): string[] {
  return [realPathOf(path), ...linksAlong(path)];
}

/** Also of a path that does not exist yet, as `.env` may not. */
function realPathOf(path: string): string {
  const parent = dirname(path);
  if (existsSync(path)) return realpathSync.native(path);
  return parent === path ? path : resolve(realPathOf(parent), relative(parent, path));
}
