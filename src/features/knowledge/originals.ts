import { createHash } from 'node:crypto';
import { SECOND_MS } from '../../base/clock.ts';
import type { KnowledgeSource } from '../../book/definition.ts';
import type { DocumentReader, Reading } from '../../documents/reader.ts';
import { listFiles, readSourceFile } from './files.ts';
import { labelOf } from './source.ts';

const DOWNLOAD_LIMITS = { maxBytes: 25 * 2 ** 20, timeoutMs: 30 * SECOND_MS };

/** A document as its source has it now. */
export interface Original {
  name: string;
  /** Changes when the document does. */
  stamp: string;
  /** Throws a `Fault` that says why it cannot be read. */
  read(reader: DocumentReader): Promise<Reading>;
}

export interface Reach {
  projectDir: string;
  signal?: AbortSignal;
  /** Hears of each local folder in which a change would change the source. */
  onFolder?(folder: string): void;
}

/** In the order of their names. Throws a `Fault` if the source cannot be had. */
export async function originalsOf(source: KnowledgeSource, reach: Reach): Promise<Original[]> {
  if (source.kind === 'path') {
    const files = await listFiles(reach.projectDir, source.path, reach.onFolder);

    return files.map((file) => ({
      name: file.name,
      stamp: file.stamp,
      read: async (reader) => reader.read(await readSourceFile(file), file.name),
    }));
  }

  const { download } = await import('../../documents/download.ts');
  const { url, namedBy } = source;
  const { bytes, contentType } = await download(url, { ...DOWNLOAD_LIMITS, namedBy, signal: reach.signal });

  return [
    {
      name: labelOf(source),
      stamp: createHash('sha256').update(contentType).update(bytes).digest('hex'),
      read: (reader) => reader.read(bytes, new URL(url).pathname, { contentType }),
    },
  ];
}
