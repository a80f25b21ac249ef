import { posix } from 'node:path';
import type { KnowledgeSource } from '../../book/definition.ts';

/** A file or folder has a `name` only where its own would not tell it from another of the agent's sources. */
export type Source = KnowledgeSource & { name?: string };
export type LocalSource = Extract<Source, { kind: 'path' }>;

/**
 * An agent's sources as they are indexed and cited. Namesakes take as many of their folders as tell them apart:
 * `2024/prices.pdf` and `2025/prices.pdf`. The name is part of a source's id, since its index is written under it.
 */
export function sourcesOf({ knowledge }: { knowledge: KnowledgeSource[] }): Source[] {
  const byEnding = new Map<string, Set<string>>();
  for (const source of knowledge) {
    const endings = endingsOf(source).map((ending) => ending.toLowerCase());
    for (const ending of endings) {
      byEnding.set(ending, (byEnding.get(ending) ?? new Set<string>()).add(endings.at(-1) ?? ''));
    }
  }

  return knowledge.map((source) => {
    const endings = endingsOf(source);
    const name = endings.find((ending) => byEnding.get(ending.toLowerCase())?.size === 1) ?? endings.at(-1);
    return name === endings[0] ? source : { ...source, name };
  });
}

/** What the names of its documents begin with. */
export function nameOf({ name, path }: LocalSource): string {
  return name ?? posix.basename(path);
}

/** The shortest first. None holds `..`, since a name is also the path of a copy. */
function endingsOf(source: KnowledgeSource): string[] {
  if (source.kind !== 'path') return [];

  const steps = source.path.split('/').flatMap((step) => (step === '..' ? 'parent' : step || []));
  return steps.map((_, at) => steps.slice(-at - 1).join('/'));
}
