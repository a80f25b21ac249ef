import { existsSync, readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { LocalGraph } from './target.ts';

const MANIFESTS = ['package.json', 'pyproject.toml', 'requirements.txt'];
const SOURCE = /\.([cm]?[jt]sx?|py|json|toml)$/;
const INSTALLED = /^(\..*|node_modules|venv|__pycache__)$/;
/** The search for edits runs before each turn, so it must stay quick in a folder of any size. */
const MOST_ENTRIES_WATCHED = 2000;

/** The folders above a file, nearest first. */
export function foldersAbove(path: string): string[] {
  const dir = dirname(path);
  return dir === path ? [] : [dir, ...foldersAbove(dir)];
}

/** The graph's own package: the nearest folder with a manifest, within the project and below the home folder. */
export function rootOf({ file }: LocalGraph, projectDir: string): string {
  for (const dir of foldersAbove(file)) {
    if (dir === homedir() && dir !== projectDir) break;
    if (MANIFESTS.some((name) => existsSync(join(dir, name)))) return dir;
    if (dir === projectDir) break;
  }
  return dirname(file);
}

/** Changes when the graph, its env file or a source file of its package does. */
export function stampOf(graph: LocalGraph, projectDir: string): string {
  const files = [graph.file, graph.envFile ?? []].flat();
  const folders = new Set([dirname(graph.file), rootOf(graph, projectDir)]);

  let seen = 0;
  for (const dir of folders) {
    for (const entry of entriesOf(dir)) {
      if (++seen > MOST_ENTRIES_WATCHED) return stampOfFiles(files);

      if (entry.isDirectory && !INSTALLED.test(entry.name)) folders.add(join(dir, entry.name));
      else if (SOURCE.test(entry.name)) files.push(join(dir, entry.name));
    }
  }
  return stampOfFiles(files);
}

/** What a confined graph must read: its package and what is installed above it, less the project's secrets. */
export function readableFor(graph: LocalGraph, projectDir: string): string[] {
  const opened = (dir: string): string[] =>
    dir === projectDir
      ? entriesOf(dir)
          .filter(({ name }) => !name.startsWith('.') && name !== 'agents')
          .map(({ name }) => join(dir, name))
      : [dir];

  return [
    ...[rootOf(graph, projectDir), dirname(graph.file)].flatMap(opened),
    ...foldersAbove(graph.file).map((dir) => join(dir, 'node_modules')),
    ...[graph.file, graph.envFile ?? []].flat(),
  ];
}

function stampOfFiles(files: string[]): string {
  return files.map((file) => `${file} ${statSync(file, { throwIfNoEntry: false })?.mtimeMs}`).join('\n');
}

function entriesOf(dir: string): { name: string; isDirectory: boolean }[] {
  try {
    return readdirSync(dir, { withFileTypes: true }).map((it) => ({
      name: it.name,
      isDirectory: it.isDirectory(),
    }));
  } catch {
    return []; // What we cannot read, the graph cannot import.
  }
}
