import { Fault } from '../../base/errors.ts';
import { DocumentReader } from '../../documents/reader.ts';
import { SMALL_SOURCE, smallTextOf } from './instructions.ts';
import { localOriginals } from './originals.ts';
import { joinPassages, passagesOf } from './passages.ts';
import { asFault, problemsOf } from './refresh.ts';

export interface Preview {
  smallText: string | null;
  problem: string | null;
}

/** What indexing would make of local sources, by path, found out with no database. */
export async function previewSources(
  projectDir: string,
  paths: Iterable<string>,
): Promise<Map<string, Preview>> {
  const previews = new Map<string, Preview>();
  const reader = new DocumentReader();

  try {
    for (const path of new Set(paths)) previews.set(path, await preview(projectDir, path, reader));
    return previews;
  } finally {
    await reader.close();
  }
}

async function preview(projectDir: string, path: string, reader: DocumentReader): Promise<Preview> {
  const originals = await localOriginals(path, { projectDir }).catch(asFault);
  if (originals instanceof Fault) return { smallText: null, problem: originals.message };

  const documents = [];
  for (const { name, read } of originals) {
    const reading = await read(reader).catch(asFault);
    const passages = reading instanceof Fault ? [] : [...passagesOf(reading.pages)];

    // No more is kept than shows that it is not small.
    const text = joinPassages(passages).slice(0, SMALL_SOURCE);
    documents.push({ name, text, error: reading instanceof Fault ? reading.message : null });
  }
  return { smallText: smallTextOf(documents), problem: problemsOf(documents) };
}
