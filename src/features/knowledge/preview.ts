import { Fault } from '../../base/errors.ts';
import { Extractor } from './extractor.ts';
import { SMALL_SOURCE, smallTextOf } from './instructions.ts';
import { originalsOf } from './originals.ts';
import { passagesOf } from './passages.ts';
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
  const extractor = new Extractor();

  try {
    for (const path of new Set(paths)) previews.set(path, await preview(projectDir, path, extractor));
    return previews;
  } finally {
    await extractor.close();
  }
}

async function preview(projectDir: string, path: string, extractor: Extractor): Promise<Preview> {
  const originals = await originalsOf({ kind: 'path', path }, { projectDir }).catch(asFault);
  if (originals instanceof Fault) return { smallText: null, problem: originals.message };

  const documents = [];
  for (const { name, extract } of originals) {
    const extracted = await extract(extractor).catch(asFault);
    const passages = extracted instanceof Fault ? [] : [...passagesOf(extracted.pages)];

    // No more is kept than shows that it is not small.
    const text = passages
      .map((passage) => passage.text)
      .join('')
      .slice(0, SMALL_SOURCE);
    documents.push({ name, text, error: extracted instanceof Fault ? extracted.message : null });
  }
  return { smallText: smallTextOf(documents), problem: problemsOf(documents) };
}
