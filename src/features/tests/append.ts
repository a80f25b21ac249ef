import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { stringify } from 'yaml';
import { decode, decodeText, markedEncoding } from '../../base/decode.ts';
import { Fault, messageOf } from '../../base/errors.ts';
import { replaceFile, throughLinks } from '../../base/replace-file.ts';
import { explain } from '../../book/diagnostic.ts';
import { parseCases } from './parse.ts';
import { bytesOf, readSuite, refuseErrors } from './suite.ts';

/** Adds a case to the end of a book's test file. Every byte that the file had stays as it was. */
export async function appendCase(
  projectDir: string,
  book: string,
  fields: { name: string },
): Promise<{ file: string; line: number }> {
  const { file, cases } = refuseErrors(await readSuite(projectDir, book));
  if (cases.some(({ name }) => name === fields.name.trim())) {
    throw new Fault('conflict', 'name_taken', `${file} already has a case of that name. Choose another.`);
  }

  const written = stringify([fields], { lineWidth: 0 });
  const flaw = parseCases(written).diagnostics.find(({ severity }) => severity === 'error');
  if (flaw) throw new Fault('invalid', 'invalid_case', explain(flaw));

  const path = resolve(projectDir, file);
  const earlier = existsSync(path) ? await bytesOf(projectDir, file) : Buffer.of();
  const bytes = Buffer.concat([earlier, inStyleOf(earlier, written)]);

  const names = (all: { name: string }[]): string[] => all.map(({ name }) => name.trim());
  const now = parseCases(decodeText(bytes)).cases;
  const added = now.at(-1);
  if (!added || !isDeepStrictEqual(names(now), names([...cases, fields]))) {
    const message = `A case cannot be added to the end of ${file}. Write it as a list whose cases each begin with "- ", with nothing after the last.`;
    throw new Fault('conflict', 'tests_unusable', message);
  }

  try {
    replaceFile(throughLinks(path), bytes);
  } catch (error) {
    const message = `${file} cannot be written (${messageOf(error)}). Let the server's user write it, or add the case where the file is kept.`;
    throw new Fault('conflict', 'tests_unusable', message, { cause: error });
  }
  return { file, line: added.line };
}

/** After a blank line, with the file's own indentation, line ends and encoding. */
function inStyleOf(earlier: Buffer, addition: string): Buffer {
  const text = decode(earlier);
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  const indent = /^( *)-(?: |$)/m.exec(text)?.[1] ?? '';
  const gap = text === '' || text.endsWith(lineEnd + lineEnd) ? '' : text.endsWith(lineEnd) ? '\n' : '\n\n';
  const styled = (gap + addition.replace(/(?<=^|\n)(?=[^\n])/g, indent)).replaceAll('\n', lineEnd);

  const encoding = markedEncoding(earlier) ?? 'utf-8';
  if (encoding === 'utf-8') return Buffer.from(styled);
  const wide = Buffer.from(styled, 'utf16le');
  return encoding === 'utf-16be' ? wide.swap16() : wide;
}
