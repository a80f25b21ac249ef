import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parse } from 'dotenv';
import { decodeText } from '../../base/decode.ts';
import { Fault, messageOf } from '../../base/errors.ts';
import { replaceFile, throughLinks } from '../../base/replace-file.ts';
import { extendGitignore } from '../scaffold.ts';

/** Saves in the project's `.env`, once neither git nor other users of the machine can get at it. */
export function saveInProject(projectDir: string, values: Record<string, string>): void {
  extendGitignore(projectDir);
  saveVariables(join(projectDir, '.env'), values);
}

/** Sets variables in a `.env` file, or unsets those that are empty. A line that is replaced stays, as a comment. */
export function saveVariables(path: string, values: Record<string, string>): void {
  try {
    const bytes = existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
    const text = edit(decodeText(bytes), values);
    hideFromOthers(path);
    replaceFile(throughLinks(path), bytes.includes('\r') ? text.replaceAll('\n', '\r\n') : text, 0o600);
  } catch (error) {
    const message = `${path} cannot be edited. ${messageOf(error)} Set ${Object.keys(values).join(' and ')} yourself.`;
    throw new Fault('unavailable', 'unwritable_env_file', message, { cause: error });
  }
}

function hideFromOthers(path: string): void {
  const file = statSync(path, { throwIfNoEntry: false });
  if (file?.isFile() && file.mode & 0o007) chmodSync(path, file.mode & 0o700);
}

function edit(text: string, values: Record<string, string>): string {
  const before = valuesIn(text);
  const changes = Object.entries(values).filter(([name, value]) => value !== (before[name] ?? ''));
  if (changes.length === 0) return text;

  const ended = text === '' || text.endsWith('\n') ? text : `${text}\n`;
  const names = changes.map(([name]) => name).join('|');
  const commented = ended.replace(
    new RegExp(`^[^\\S\\n]*(export\\s+)?(${names})[^\\S\\n]*[=:]`, 'gm'),
    '# $&',
  );

  // What looks like a line may be part of a value in quotes. Then the old lines stay, and the last one counts.
  const candidates = [
    commented + linesOf(changes.filter(([, value]) => value !== '')),
    ended + linesOf(changes),
  ];
  const wanted = withoutEmpty({ ...before, ...values });
  const sound = candidates.find((candidate) => isDeepStrictEqual(valuesIn(candidate), wanted));
  if (sound === undefined) throw new Error('It seems to have a quote that is never closed.');
  return sound;
}

function linesOf(entries: [string, string][]): string {
  return entries.map(([name, value]) => `${name}=${/[#$\\]/.test(value) ? `'${value}'` : value}\n`).join('');
}

function valuesIn(text: string): Record<string, string> {
  return withoutEmpty(parse(text));
}

function withoutEmpty(values: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== ''));
}
