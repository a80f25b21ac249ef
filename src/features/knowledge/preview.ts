import { Fault } from '../../base/errors.ts';
import { DocumentReader } from '../../documents/reader.ts';
import { SMALL_SOURCE, smallTextOf } from './instructions.ts';
import type { LocalSource, Source } from './names.ts';
import { localOriginals } from './originals.ts';
import { joinPassages, passagesOf } from './passages.ts';
import { asFault, problemsOf } from './refresh.ts';
import { idOf } from './source.ts';

export interface Preview {
  path: string;
  smallText: string | null;
  problem: string | null;
}

/** What indexing would make of the local ones among the sources, by id, found out with no database. */
export async function previewSources(projectDir: string, sources: Source[]): Promise<Map<string, Preview>> {
  const previews = new Map<string, Preview>();
  const reader = new DocumentReader();

  try {
    for (const source of sources) {
      const id = idOf(source);
      if (source.kind === 'path' && !previews.has(id))
        previews.set(id, await preview(projectDir, source, reader));
    }
    return previews;
  } finally {
    await reader.close();
  }
}

async function preview(projectDir: string, source: LocalSource, reader: DocumentReader): Promise<Preview> {
  const originals = await localOriginals(source, { projectDir }).catch(asFault);
  if (originals instanceof Fault) return { path: source.path, smallText: null, problem: originals.message };

  const documents = [];
  for (const { name, read } of originals) {
    const reading = await read(reader).catch(asFault);
    const passages = reading instanceof Fault ? [] : [...passagesOf(reading.pages)];

    // No more is kept than shows that it is not small.
    const text = joinPassages(passages).slice(0, SMALL_SOURCE);
    documents.push({ name, text, error: reading instanceof Fault ? reading.message : null });
  }
  return { path: source.path, smallText: smallTextOf(documents), problem: problemsOf(documents) };
}
