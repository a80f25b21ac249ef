import type { StoredAgent } from './agents.ts';
import type { LibraryEntry } from './library.ts';

type Rule = (entry: LibraryEntry) => string | null | undefined;

/**
 * Says which known agent each book is. An agent keeps its id when its file moves or its name changes, and a
 * broken book still stands for the agent that it was.
 */
export function identify(entries: LibraryEntry[], known: StoredAgent[]): Map<LibraryEntry, StoredAgent> {
  const matches = new Map<LibraryEntry, StoredAgent>();
  const unmatched = new Set(known);

  const match = (candidates: StoredAgent[], keyOf: (agent: StoredAgent) => string, rule: Rule): void => {
    const byKey = new Map(candidates.map((agent) => [keyOf(agent), agent]));
    for (const entry of entries) {
      const agent = byKey.get(rule(entry) ?? '');
      if (!agent || matches.has(entry) || !unmatched.has(agent) || isAnother(entry, agent)) continue;
      matches.set(entry, agent);
      unmatched.delete(agent);
    }
  };

  // Among equal keys the last wins, so a present agent goes before an archived one.
  const present = known.filter(({ isArchived }) => !isArchived);
  const all = [...known.filter(({ isArchived }) => isArchived), ...present];

  match(
    all,
    ({ id }) => id,
    ({ definition }) => definition?.id,
  );
  match(
    all,
    ({ slug, path }) => `${slug}\n${path}`,
    ({ slug, path }) => `${slug}\n${path}`,
  );
  match(
    all,
    ({ slug }) => slug,
    ({ slug }) => slug,
  );
  // A new name in the file of an agent that was removed earlier is a new agent.
  match(
    present,
    ({ path }) => path,
    ({ path }) => path,
  );
  return matches;
}

/** Two books that each give a `META ID` of their own are two agents, whatever else they share. */
function isAnother({ definition }: LibraryEntry, agent: StoredAgent): boolean {
  return !!definition?.id && agent.definition.id === agent.id && definition.id !== agent.id;
}
