import type { Definition } from '../../book/definition.ts';
import type { Reader } from '../../db/tables.ts';
import { sourcesOf } from '../../features/knowledge/names.ts';
import { previewSources } from '../../features/knowledge/preview.ts';
import { labelOf, statusesOf } from '../../features/knowledge/source.ts';
import { type Finding, finding } from './finding.ts';

/** A running server knows what it could not read. Without one, the local sources are read here. */
export async function examineKnowledge(
  projectDir: string,
  definitions: Definition[],
  db?: Reader,
): Promise<Finding[]> {
  const sources = definitions.flatMap(sourcesOf);
  const problems = new Map<string, string | null>();

  if (db) {
    // A database that is away has a finding of its own.
    for (const { source, error } of await statusesOf(db, sources).catch(() => []))
      problems.set(labelOf(source), error);
  } else {
    for (const { path, problem } of (await previewSources(projectDir, sources)).values())
      problems.set(path, problem);
  }
  return [...problems].flatMap(([name, problem]) =>
    problem ? finding('Knowledge', 'warning', `${name}: ${problem}`) : [],
  );
}
