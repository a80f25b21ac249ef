import { hash as digest, randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Definition } from '../../book/definition.ts';
import type { StoredAgent } from './agents.ts';
import { type Clues, identify } from './identity.ts';
import type { LibraryEntry } from './library.ts';
import type { Newcomer } from './newcomers.ts';
import { withSighting } from './sighting.ts';

/** The books as they were just read. */
export interface Reading {
  entries: LibraryEntry[];
  moves: Clues['moves'];
}

export interface Change {
  agent: StoredAgent;
  previous: StoredAgent | null;
  /** Set if the change is a new version. */
  source?: string;
}

export interface Changes {
  agents: Change[];
  /** The paths that become newcomers, and those that no longer are. */
  arrived: string[];
  settled: string[];
}

/** What it would take for the records to match the books. */
export function changesOf({ entries, moves }: Reading, known: StoredAgent[], newcomers: Newcomer[]): Changes {
  const matches = identify(entries, known, { moves, newcomers: new Set(newcomers.map(({ path }) => path)) });
  const kept = new Set(matches.values());

  const removal = known.reduce((highest, agent) => Math.max(highest, agent.removal), 0) + 1;
  const removed = known
    .filter((agent) => !kept.has(agent) && !agent.isArchived)
    .map((previous) => ({ agent: { ...previous, isArchived: true, removal }, previous }));

  const present = withOwnSlugs(entries.flatMap((entry) => changeOf(entry, matches.get(entry) ?? null) ?? []));
  return {
    agents: [...removed, ...present.filter(({ agent, previous }) => !isDeepStrictEqual(agent, previous))],
    ...newcomerChanges(entries, (entry) => !matches.has(entry) && !entry.definition, newcomers),
  };
}

function changeOf(
  entry: LibraryEntry,
  previous: StoredAgent | null,
): (Change & { isBroken: boolean }) | undefined {
  const { path, source, definition } = entry;
  const hash = source !== null && digest('sha256', source, 'base64url');
  const seen = { path, isArchived: false, sightings: withSighting(previous?.sightings ?? [], entry) };

  if (definition && hash && source !== null && !isUnchanged(previous, hash, definition)) {
    const agent = {
      id: previous?.id ?? definition.id ?? inventId(definition),
      isPaused: false,
      removal: 0,
      ...previous,
      ...seen,
      slug: definition.slug,
      name: definition.name,
      version: (previous?.version ?? 0) + 1,
      hash,
      definition,
    };
    return { agent, previous, source, isBroken: false };
  }

  // Unchanged or broken: the last good version stays.
  return previous ? { agent: { ...previous, ...seen }, previous, isBroken: !definition } : undefined;
}

/**
 * A broken book runs under its last good name, which another may have taken since. A slug must lead to one agent, so
 * it goes to the good book, or else stays with the agent that has it, and the other answers to its id meanwhile.
 */
function withOwnSlugs(changes: (Change & { isBroken: boolean })[]): Change[] {
  const holdsSlug = ({ previous }: Change): boolean =>
    !!previous && !previous.isArchived && previous.slug === previous.definition.slug;
  const byRight = changes.toSorted(
    (a, b) => Number(a.isBroken) - Number(b.isBroken) || Number(holdsSlug(b)) - Number(holdsSlug(a)),
  );

  const taken = new Set<string>();
  return byRight.map(({ agent, previous, source }) => {
    const slug = taken.has(agent.definition.slug) ? agent.id : agent.definition.slug;
    taken.add(slug);
    return { agent: { ...agent, slug }, previous, source };
  });
}

function newcomerChanges(
  entries: LibraryEntry[],
  isNobodys: (entry: LibraryEntry) => boolean,
  newcomers: Newcomer[],
): Omit<Changes, 'agents'> {
  const earlier = new Map(newcomers.map(({ path, isAwaited }) => [path, isAwaited]));
  const read = new Set(entries.map(({ path }) => path));
  // A file with no name may be a returning book that is not yet written out.
  const current = new Set(
    entries
      .filter((entry) => isNobodys(entry) && (entry.slug !== null || earlier.has(entry.path)))
      .map(({ path }) => path),
  );

  return {
    arrived: [...current].filter((path) => earlier.get(path) !== 0),
    settled: [...earlier.keys()].filter(
      (path) => !current.has(path) && (read.has(path) || !earlier.get(path)),
    ),
  };
}

/** It names the workspace's folder, so it begins with something that a person can recognise. */
function inventId({ slug }: Definition): string {
  const stem = slug
    .match(/[a-z0-9]+/g)
    ?.slice(0, 3)
    .join('-')
    .slice(0, 24)
    .replace(/-$/, '');
  return `${stem ?? 'agent'}-${randomBytes(4).toString('hex')}`;
}

/** By meaning, so that a release which adds a field to definitions makes no new versions. */
function isUnchanged(
  previous: StoredAgent | null | undefined,
  hash: string,
  definition: Definition,
): boolean {
  return (
    hash === previous?.hash && isDeepStrictEqual(JSON.parse(JSON.stringify(definition)), previous.definition)
  );
}
