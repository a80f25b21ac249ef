import { existsSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { join, posix } from 'node:path';
import { isInside, writeConfined } from '../../base/confined-path.ts';
import { decodeText } from '../../base/decode.ts';
import { codeOf, Fault } from '../../base/errors.ts';
import { packagePath } from '../../base/package.ts';
import { replaceFile, throughLinks } from '../../base/replace-file.ts';
import { clip } from '../../base/text.ts';
import { formatProblem } from '../../book/knowledge-formats.ts';
import { withLine } from '../../book/line-edit.ts';
import { tidy } from '../../book/tidy.ts';
import type { Agent } from '../../core/agents/agents.ts';
import type { Core } from '../../core/core.ts';
import { filesOf, isPassedOver, type SourceFile } from './files.ts';
import { nameOf, sourcesOf } from './names.ts';

const MAX_NAME_BYTES = 200;
/** Beside the books, such a file would be taken for an agent, or for its tests. */
const OF_A_BOOK = /\.book(\.txt)?$|\.test\.ya?ml$/i;

const CAUSES: Partial<Record<string, string>> = {
  EACCES: "permission is denied. Let the server's user write agents/",
  EPERM: "permission is denied. Let the server's user write agents/",
  EROFS: 'agents/ is on a read-only volume. Change the documents where they are kept',
  ENOSPC: 'the disk is full. Free some space',
};

/**
 * Saves a document in a folder named after the book, and has the book name that folder. No other folder is used, since
 * it may be a parent's, whose other children would then know the document too. Gives the document's name.
 */
export async function addDocument(
  core: Core,
  agent: Agent,
  given: string,
  bytes: Buffer,
  mayReplace: boolean,
): Promise<string> {
  const { projectDir } = core.config;
  const name = checkedName(given, bytes);
  const folder = agent.path.replace(/\.book$/i, '-documents');
  const root = join(projectDir, folder);

  if (agent.isArchived)
    throw refusal('agent_archived', `${agent.name} has no book. Put its book back first.`);
  if (!mayReplace && existsSync(join(root, name))) {
    throw refusal(
      'document_exists',
      `There is already a document named "${name}". Replace it, or rename this one.`,
    );
  }

  const isNamed = agent.definition.knowledge.some(
    (it) => it.kind === 'path' && posix.join(it.path, '/') === `${folder}/`,
  );
  await explained(async () => {
    // A book that cannot take the line refuses before anything is stored.
    if (!isNamed) nameInBook(core, agent, `./${posix.basename(folder)}`);
    await writeConfined(root, name, bytes);
    removePlaceholder(root);
  });

  if (!isNamed) await core.bookshelf.refresh();

  const source = { kind: 'path', path: folder } as const;
  const [named] = sourcesOf({ knowledge: [source, ...agent.definition.knowledge] });
  return posix.join(named?.name ?? nameOf(source), name);
}

export async function replaceDocument(
  core: Core,
  agent: Agent,
  source: string,
  name: string,
  bytes: Buffer,
): Promise<void> {
  const { path } = await editable(core, agent, source, name);

  checkedName(posix.basename(name), bytes);
  await explained(() => replaceFile(path, bytes));
}

export async function removeDocument(core: Core, agent: Agent, source: string, name: string): Promise<void> {
  const { path, isSource } = await editable(core, agent, source, name);

  if (isSource) {
    throw refusal(
      'document_named',
      `The book names "${name}" itself. Remove that line from the book instead.`,
    );
  }
  await explained(() => rmSync(path));
}

/** The app changes only what lies with the books. A source elsewhere may be anything, such as a repository. */
export function isEditable(projectDir: string, { path }: SourceFile): boolean {
  return isInside(realpathSync(join(projectDir, 'agents')), path) && !OF_A_BOOK.test(path);
}

async function editable(
  { config }: Core,
  agent: Agent,
  path: string,
  name: string,
): Promise<SourceFile & { isSource: boolean }> {
  const source = sourcesOf(agent.definition).find((it) => it.kind === 'path' && it.path === path);
  const file = source && (await filesOf(config.projectDir, source)).find((it) => it.name === name);

  if (source?.kind !== 'path' || !file) throw unknownDocument(name);
  if (isEditable(config.projectDir, file)) return { ...file, isSource: name === nameOf(source) };
  throw refusal(
    'document_elsewhere',
    `"${name}" is a book, or lies outside agents/. Change it where it is kept.`,
  );
}

export function unknownDocument(name: string): Fault {
  const message = `This agent has no document named "${clip(name, 200)}". It may have been removed or renamed.`;
  return new Fault('not-found', 'unknown_document', message);
}

function checkedName(given: string, bytes: Buffer): string {
  const name = tidy(given).trim();
  const isPlain = /^[^/\\\p{Cc}]+$/u.test(name) && Buffer.byteLength(name) <= MAX_NAME_BYTES;

  const problem =
    (!isPlain && `A name has no slashes, and at most ${MAX_NAME_BYTES} bytes. Rename the file.`) ||
    (OF_A_BOOK.test(name) && 'It would be taken for a book, or its tests. Rename the file.') ||
    (isPassedOver(name) && 'Hidden files, pictures, sound and video are not read. Upload a document.') ||
    (bytes.length === 0 && 'The file is empty. Choose another.') ||
    formatProblem(name);

  if (problem)
    throw new Fault('invalid', 'invalid_document', `"${clip(name, 80)}" was not saved. ${problem}`);
  return name;
}

function nameInBook({ config, bookshelf }: Core, agent: Agent, path: string): void {
  const file = throughLinks(join(config.projectDir, agent.path));
  const bytes = readFileSync(file);
  const text = decodeText(bytes);
  const isBroken = bookshelf.diagnosticsOf(agent).some(({ severity }) => severity === 'error');

  // Another upload may have just added the line.
  if (!isBroken && text.split('\n').includes(`KNOWLEDGE ${path}`)) return;

  const edited = !isBroken && withLine(text, `KNOWLEDGE ${path}`);
  if (!edited) {
    const remedy = `Correct any errors in it, add the line "KNOWLEDGE ${path}", and upload again.`;
    throw refusal('book_unusable', `The folder for uploads could not be added to ${agent.path}. ${remedy}`);
  }
  replaceFile(file, bytes.includes('\r\n') ? edited.replaceAll('\n', '\r\n') : edited);
}

/** A new handbook has one file, which says that it is empty. */
function removePlaceholder(folder: string): void {
  const path = join(folder, 'empty.md');
  const placeholder = readFileSync(packagePath('templates/books/handbook.md'));

  if (existsSync(path) && readFileSync(path).equals(placeholder)) rmSync(path);
}

async function explained(work: () => Promise<void> | void): Promise<void> {
  try {
    await work();
  } catch (error) {
    const cause = CAUSES[codeOf(error) ?? ''];
    throw cause ? refusal('document_unwritable', `The document was not changed: ${cause}.`) : error;
  }
}

function refusal(code: string, message: string): Fault {
  return new Fault('conflict', code, message);
}
