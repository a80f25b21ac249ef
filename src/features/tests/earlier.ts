import { MINUTE_MS } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import { parseDefinition } from '../../book/stored-definition.ts';
import type { Agent } from '../../core/agents/agents.ts';
import { type LibraryEntry, loadLibrary } from '../../core/agents/library.ts';
import { findVersion } from '../../core/agents/versions.ts';
import type { Core } from '../../core/core.ts';
import { allowedEnvironment } from '../../process/environment.ts';
import { runProgram } from '../../process/run-program.ts';
import { type Cast, castOf, goodBook } from './cast.ts';

/** A longer number is the beginning of a commit's hash. */
const VERSION = /^\d{1,6}$/;

/** The agent as it was, by a recorded version's number or a git revision, with the words for that. */
export async function earlierCast(
  core: Core,
  agent: Agent,
  against: string,
): Promise<{ label: string; cast: Cast }> {
  if (VERSION.test(against)) {
    return { label: `version ${Number(against)}`, cast: await recordedCast(core, agent, Number(against)) };
  }

  const entries = await booksAt(core, against);
  const entry =
    entries.find(({ slug }) => slug === agent.slug) ?? entries.find(({ path }) => path === agent.path);
  if (entry) return { label: against, cast: castOf(goodBook(entry, ` at ${against}`), entries) };
  throw new Fault(
    'invalid',
    'not_in_revision',
    `${against} has no book of ${agent.name}. Name a revision that has one.`,
  );
}

/** A version is stored with its parents and imports resolved. Its teammates are those that run now. */
async function recordedCast({ db, agents }: Core, agent: Agent, number: number): Promise<Cast> {
  const version = await findVersion(db, agent.id, number);
  if (version)
    return castOf(
      { path: agent.path, definition: parseDefinition(version.definition, agent.path) },
      agents.list(),
    );

  const message = `${agent.name} has no version ${number}. Its latest is ${agent.version}.`;
  throw new Fault('invalid', 'unknown_version', message);
}

/** Every book, parent and import as it was committed. */
async function booksAt(core: Core, revision: string): Promise<LibraryEntry[]> {
  const listing = await git(core, [
    'ls-tree',
    '-r',
    '-z',
    '--name-only',
    '--end-of-options',
    revision,
    'agents',
  ]);
  if (listing.failure) {
    const message = `"${clip(revision, 100)}" is neither a version's number nor a git revision of this project (${listing.failure}). In CI, fetch that revision first.`;
    throw new Fault('invalid', 'unknown_revision', message);
  }

  const read = async (path: string): Promise<string | undefined> => {
    const { text, failure } = await git(core, [
      'cat-file',
      'blob',
      '--end-of-options',
      `${revision}:./${path}`,
    ]);
    return failure ? undefined : text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  };
  const drafts = new Map<string, string>();
  for (const path of listing.text.split('\0').filter((name) => /\/[^./][^/]*\.book$/i.test(name))) {
    drafts.set(path, (await read(path)) ?? '');
  }

  // Compiling is what finds the imports, and an import may name more of them.
  const imports = new Map<string, string | undefined>();
  for (;;) {
    const wanted = new Set<string>();
    const importAt = (path: string): string | undefined => {
      if (!imports.has(path)) wanted.add(path);
      return imports.get(path);
    };
    const { entries } = await loadLibrary({ ...core.bookshelf.options, roots: [], drafts, importAt });
    if (wanted.size === 0) return entries;
    for (const path of wanted) imports.set(path, await read(path));
  }
}

async function git(
  { supervisor, config }: Core,
  args: string[],
): Promise<{ text: string; failure?: string }> {
  const env = { ...allowedEnvironment(config.environment()), LC_ALL: 'C' };
  const launch = { command: 'git', args, cwd: config.projectDir, env, staysOnHost: true };
  const { code, stdout, stderr } = await runProgram(supervisor, launch, {
    timeoutMs: MINUTE_MS,
    maxOutputChars: 2 ** 25,
  });
  return {
    text: stdout,
    failure: code === 0 ? undefined : stderr.trim().split('\n')[0] || 'git could not be run',
  };
}
