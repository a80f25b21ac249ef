import type { StoredAgent } from './agents.ts';
import type { LibraryEntry } from './library.ts';
import { type Sighting, sightingOf } from './sighting.ts';

/** What is known of the files besides their text, by path. */
export interface Clues {
  /** The agent whose file the file system says was moved there, or `null` if that file was nobody's. */
  moves: ReadonlyMap<string, string | null>;
  /** Books that are known to have begun as nobody's. */
  newcomers: ReadonlySet<string>;
}

interface Rule {
  among: 'present' | 'removed';
  same: (keyof Sighting)[];
  /** Any sighting of the agent will do, and not only the latest. */
  isEver?: true;
  /** The evidence is strong enough to outweigh that a book began as nobody's. */
  takesNewcomers?: true;
}

const UNTOUCHED: Rule = { among: 'present', same: ['path', 'slug', 'body'], takesNewcomers: true };

/** Strongest first. A path says more than a name does, and a name alone never brings a removed agent back. */
const RULES: Rule[] = [
  // Put back as it once was, as by a checkout.
  { among: 'present', same: ['path', 'slug', 'body'], isEver: true, takesNewcomers: true },
  // Renamed.
  { among: 'present', same: ['path', 'body'] },
  // Moved, or copied and then removed.
  { among: 'present', same: ['slug', 'body'], takesNewcomers: true },
  // Edited.
  { among: 'present', same: ['path', 'slug'] },
  // Restored, where it was or elsewhere.
  { among: 'removed', same: ['path', 'slug', 'body'] },
  { among: 'removed', same: ['path', 'slug', 'body'], isEver: true },
  { among: 'removed', same: ['slug', 'body'] },
  // Renamed and edited.
  { among: 'present', same: ['path'] },
  // Moved and edited.
  { among: 'present', same: ['slug'] },
  // Restored and edited.
  { among: 'removed', same: ['path', 'slug'] },
];

/** Says which known agent each book is. A broken book still stands for the agent that it was. */
export function identify(
  entries: LibraryEntry[],
  known: StoredAgent[],
  { moves, newcomers }: Clues,
): Map<LibraryEntry, StoredAgent> {
  const matches = new Map<LibraryEntry, StoredAgent>();
  const books = new Map(entries.map((entry) => [entry, sightingOf(entry)]));
  // Where two agents fit as well, the first is taken: a present one, or else the one that was removed last.
  const agents = new Set(
    known.toSorted((a, b) => Number(a.isArchived) - Number(b.isArchived) || b.removal - a.removal),
  );

  // Nobody's book stays so when it moves. Moved over an agent's, it is a draft that is being saved.
  const isNewcomer = (path: string): boolean =>
    newcomers.has(path) ||
    (moves.get(path) === null && ![...agents].some((agent) => !agent.isArchived && agent.path === path));

  const match = (
    keysOfAgent: (agent: StoredAgent) => string[],
    keysOfBook: (entry: LibraryEntry, seen: Sighting) => string[],
  ): void => {
    if (books.size === 0) return;
    const byKey = new Map<string, StoredAgent[]>();
    for (const agent of agents) {
      for (const key of keysOfAgent(agent)) byKey.set(key, [...(byKey.get(key) ?? []), agent]);
    }

    for (const [entry, seen] of books) {
      const agent = keysOfBook(entry, seen)
        .flatMap((key) => byKey.get(key) ?? [])
        .find((candidate) => agents.has(candidate) && !isAnother(entry, candidate));
      if (!agent) continue;

      matches.set(entry, agent);
      books.delete(entry);
      agents.delete(agent);
    }
  };

  const apply = ({ among, same, isEver, takesNewcomers }: Rule): void =>
    match(
      ({ isArchived, sightings }) =>
        isArchived === (among === 'removed')
          ? sightings.slice(0, isEver ? undefined : 1).flatMap((seen) => keyOf(seen, same))
          : [],
      ({ path }, seen) => (isNewcomer(path) && !takesNewcomers ? [] : keyOf(seen, same)),
    );

  match(({ id }) => [id], declaredId);
  apply(UNTOUCHED);
  match(declaredId, declaredId);
  // File systems use a file's number again, so the name or the rest must bear the move out.
  match(
    ({ id, sightings: [seen] }) => (seen ? marksOf(id, seen) : []),
    ({ path }, seen) => marksOf(moves.get(path), seen),
  );
  for (const rule of RULES) apply(rule);
  return matches;
}

/** None if a part is unknown, since two unknowns are not alike. */
function keyOf(seen: Sighting, parts: (keyof Sighting)[]): string[] {
  const values = parts.map((part) => seen[part]);
  return values.includes(null) ? [] : [JSON.stringify(values)];
}

function marksOf(id: string | null | undefined, seen: Sighting): string[] {
  return !id ? [] : [...keyOf(seen, ['slug']), ...keyOf(seen, ['body'])].map((key) => id + key);
}

function declaredId({ definition }: LibraryEntry | StoredAgent): string[] {
  return definition?.id ? [definition.id] : [];
}

/** Two books that each give a `META ID` of their own are two agents, whatever else they share. */
function isAnother({ definition }: LibraryEntry, agent: StoredAgent): boolean {
  return !!definition?.id && agent.definition.id === agent.id && definition.id !== agent.id;
}
