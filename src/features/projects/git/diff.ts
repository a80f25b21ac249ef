import type { ChangedFile, DiffView } from '../changes/views.ts';
import { fieldsOf } from './git.ts';
import type { Repository } from './repository.ts';

/** Two commits or trees. */
export type Range = [from: string, to: string];

const MAX_FILES = 1000;
const MAX_LINES = 5000;
/** A minified file is a single line. */
const MAX_PATCH_CHARS = 2 ** 20;
const DIFF = ['diff-tree', '-r', '--find-renames'];
const STATUSES: Record<string, ChangedFile['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

export async function changedFiles(repository: Repository, range: Range): Promise<ChangedFile[]> {
  const fields = fieldsOf(await repository.git([...DIFF, '--raw', '--numstat', '-z', ...range])).reverse();
  const next = (): string => fields.pop() ?? '';

  // Git lists every file's status, and then every file's counts.
  const entries: Pick<ChangedFile, 'path' | 'oldPath' | 'status'>[] = [];
  while (fields.at(-1)?.startsWith(':')) {
    const status = STATUSES[next().split(' ')[4]?.[0] ?? ''] ?? 'modified';
    const oldPath = status === 'renamed' ? next() : null;
    entries.push({ path: next(), oldPath, status });
  }
  return entries.map((entry) => {
    const [added, removed] = next().split('\t');
    if (entry.oldPath !== null) fields.length -= 2;
    return { ...entry, added: Number(added) || 0, removed: Number(removed) || 0, isBinary: added === '-' };
  });
}

export function totalsOf(files: ChangedFile[]): DiffView['totals'] {
  const sum = (field: 'added' | 'removed'): number => files.reduce((total, file) => total + file[field], 0);
  return { files: files.length, added: sum('added'), removed: sum('removed') };
}

/** The files, with as many of their patches as can be read at once. */
export async function readDiff(
  repository: Repository,
  range: Range,
  path?: string,
): Promise<Omit<DiffView, 'head'>> {
  const all = (await changedFiles(repository, range)).filter((file) => !path || file.path === path);
  const files = all.slice(0, MAX_FILES);

  // The smallest first, so that one generated file does not crowd out the rest.
  let room = MAX_LINES;
  const fitting = new Set<ChangedFile>();
  for (const file of files.toSorted((a, b) => linesOf(a) - linesOf(b))) {
    room -= linesOf(file);
    if (room >= 0 && !file.isBinary) fitting.add(file);
  }

  const shown = files.filter((file) => fitting.has(file));
  const patches = await patchesOf(repository, range, shown);
  return {
    files: files.map((file) => ({ ...file, patch: patches.get(file) ?? null })),
    totals: totalsOf(all),
  };
}

function linesOf({ added, removed }: ChangedFile): number {
  return added + removed;
}

async function patchesOf(
  repository: Repository,
  range: Range,
  files: ChangedFile[],
): Promise<Map<ChangedFile, string>> {
  if (files.length === 0) return new Map();
  const paths = files.flatMap(({ path, oldPath }) => (oldPath === null ? [path] : [oldPath, path]));
  const text = await repository.git([...DIFF, '--patch', ...range, '--', ...paths]);

  // A file that became a link has two patches under one heading.
  const byHeading = new Map<string, string>();
  for (const patch of text.split(/(?<=\n)(?=diff --git )/)) {
    const heading = patch.slice(0, patch.indexOf('\n'));
    byHeading.set(heading, (byHeading.get(heading) ?? '') + patch);
  }
  return new Map(
    files.flatMap((file) => {
      const heading = `diff --git ${quoted(`a/${file.oldPath ?? file.path}`)} ${quoted(`b/${file.path}`)}`;
      const patch = byHeading.get(heading);
      return patch && patch.length <= MAX_PATCH_CHARS ? [[file, patch]] : [];
    }),
  );
}

/** As git writes a path with a quote, a backslash, a tab or a line break in it. JSON spells those alike. */
function quoted(path: string): string {
  return /["\\\t\n\r]/.test(path) ? JSON.stringify(path) : path;
}
