import { posix } from 'node:path';
import { decodeText } from '../../base/decode.ts';
import { slugOf } from '../../book/slug.ts';
import { retentionBegan } from '../../db/migrate.ts';
import type { Reader } from '../../db/tables.ts';
import { type Copy, keepCopies } from './copy-folder.ts';
import { documentsOf, textOf } from './documents.ts';
import { filesOf, readSourceFile } from './files.ts';
import type { SourceStatus } from './source.ts';

/**
 * Makes the workspace's `knowledge/` hold the sources: plain text in UTF-8, and any other file as it is with
 * its text beside it.
 */
export async function copyKnowledge(
  { db, projectDir }: { db: Reader; projectDir: string },
  workspace: string,
  sources: SourceStatus[],
): Promise<void> {
  const copies = new Map<string, Copy>();

  for (const status of sources) {
    for (const [name, copy] of await copiesOf(db, projectDir, status)) {
      copies.set(copies.has(name) ? posix.join(status.id, name) : name, copy);
    }
  }
  await keepCopies(workspace, copies, await retentionBegan(db));
}

async function copiesOf(
  db: Reader,
  projectDir: string,
  { id, source }: SourceStatus,
): Promise<[string, Copy][]> {
  const files = new Map((await filesOf(projectDir, source)).map((file) => [file.name, file]));
  const copies: [string, Copy][] = [];

  for (const document of await documentsOf(db, id)) {
    if (!document.isLive) continue;

    const { indexedAt } = document;
    const text = { indexedAt, read: () => textOf(db, document.id) };
    const file = files.get(document.name);

    if (document.error) {
      // A harness may well read what we cannot, such as a scan. If not even its bytes can be had, the error says why.
      if (file)
        copies.push([document.name, { indexedAt, read: () => readSourceFile(file).catch(() => null) }]);
      continue;
    }

    if (source.kind === 'url') copies.push([`${slugOf(document.name.replace(/^\w+:/, ''))}.txt`, text]);
    else if (document.isConverted) copies.push([`${document.name}.txt`, text]);

    if (file) {
      const read = async (): Promise<string | Uint8Array> =>
        document.isConverted ? readSourceFile(file) : decodeText(await readSourceFile(file));
      copies.push([document.name, { indexedAt, read }]);
    }
  }
  return copies;
}
