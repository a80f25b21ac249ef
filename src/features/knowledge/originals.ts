import { createHash } from 'node:crypto';
import { SECOND_MS } from '../../base/clock.ts';
import type { Outbound } from '../../base/outbound.ts';
import type { KnowledgeSource } from '../../book/definition.ts';
import type { DocumentReader, Reading } from '../../documents/reader.ts';
import { listFiles, readSourceFile } from './files.ts';
import type { LocalSource } from './names.ts';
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
  outbound: Outbound;
  projectDir: string;
  signal?: AbortSignal;
  /** Hears of each local folder in which a change would change the source. */
  onFolder?(folder: string): void;
}

/** In the order of their names. Throws a `Fault` if the source cannot be had. */
export async function originalsOf(source: KnowledgeSource, reach: Reach): Promise<Original[]> {
  if (source.kind === 'path') return localOriginals(source, reach);

  const { download } = await import('../../documents/download.ts');
  const { url, namedBy } = source;
  const { signal, outbound } = reach;
  const {
    bytes,
    contentType,
    url: found,
  } = await download(url, { ...DOWNLOAD_LIMITS, namedBy, signal, outbound });
  // The page's links start from here, and must not inherit a password or a token.
  const base = found.origin + found.pathname;

  return [
    {
      name: labelOf(source),
      stamp: createHash('sha256').update(contentType).update(bytes).digest('hex'),
      read: (reader) => reader.read(bytes, new URL(url).pathname, { contentType, url: base }),
    },
  ];
}

export async function localOriginals(
  source: LocalSource,
  { projectDir, onFolder }: Omit<Reach, 'outbound'>,
): Promise<Original[]> {
  return (await listFiles(projectDir, source, onFolder)).map((file) => ({
    name: file.name,
    stamp: file.stamp,
    read: async (reader) => reader.read(await readSourceFile(file), file.name),
  }));
}
