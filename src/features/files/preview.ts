import * as z from 'zod';
import { decodeText } from '../../base/decode.ts';
import { clip } from '../../base/text.ts';
import { isPacked } from '../../documents/format.ts';
import { readDocument } from '../../documents/reader.ts';

const MAX_CHARS = 100_000;
const MAX_ROWS = 200;
const TABLE_NAME = /\.[ct]sv$/i;
/** As the reader writes one: a header, a rule and the rows. */
const TABLE = /^\| .* \|\n(\| --- )+\|(\n|$)/;

export const FilePreview = z.object({
  blocks: z.array(
    z.union([
      z.object({ text: z.string() }),
      z.object({ rows: z.array(z.array(z.string())).describe('The first is the header') }),
    ]),
  ),
  isCut: z.boolean(),
});
export type FilePreview = z.infer<typeof FilePreview>;

/** The beginning of a file, as plain text and tables. Throws a `Fault` if it holds no text. */
export async function previewOf(bytes: Buffer, name: string, signal: AbortSignal): Promise<FilePreview> {
  if (!isPacked(bytes, name) && !TABLE_NAME.test(name)) {
    const text = decodeText(bytes);
    return { blocks: [{ text: clip(text, MAX_CHARS) }], isCut: text.length > MAX_CHARS };
  }

  const preview: FilePreview = { blocks: [], isCut: false };
  let room = MAX_CHARS;
  for (const block of (await readDocument(bytes, name, { signal })).split('\n\n')) {
    if (room <= 0) return { ...preview, isCut: true };

    // A long table is cut by itself, so that the next sheet is shown too.
    const shown = clip(block.split('\n', MAX_ROWS + 2).join('\n'), room);
    preview.isCut ||= shown.length < block.length;
    room -= shown.length;

    const text = shown.replace(/^(\[(Page|Sheet|Slide) \d+\]\n?)?(#+ )?/, '');
    if (text) preview.blocks.push(TABLE.test(text) ? { rows: rowsOf(text) } : { text });
  }
  return preview;
}

function rowsOf(table: string): string[][] {
  return table
    .split('\n')
    .filter((line, at) => at !== 1 && line.endsWith(' |'))
    .map((line) =>
      line
        .slice(2, -2)
        .split(' | ')
        .map((cell) => cell.replaceAll('\\|', '|')),
    );
}
