import { readdir } from 'node:fs/promises';
import { relative, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { confinedPath, isInside, readConfined, writeConfined } from '../../base/confined-path.ts';
import { decode, markedEncoding, type Wording } from '../../base/decode.ts';
import { codeOf } from '../../base/errors.ts';
import { asBase64Image, fitForModel, isImageName } from '../../base/images/fit.ts';
import { count, pageOf } from '../../base/text.ts';
import { isPacked } from '../../documents/format.ts';
import { readDocument } from '../../documents/reader.ts';
import type { TurnRequest } from '../contract.ts';
import { type Output, reportedTool, requireApproval, type Tool, type ToolContext } from './tool.ts';

const MAX_FILE_BYTES = 2 ** 23;
/** Whatever can be attached can be read. */
const MAX_READ_BYTES = 25 * 2 ** 20;
/** Leaves room in a result for the line that says how to read on. */
const FOOTER_CHARS = 100;

const EXPLANATIONS: Record<string, string> = {
  ENOENT: 'does not exist',
  ENOTDIR: 'is not a folder, or lies under something that is not',
  EISDIR: 'is a folder',
  EACCES: 'is not open to this agent',
  ENOSPC: 'was left as it was, because the disk is full',
  EDQUOT: 'was left as it was, because the disk quota is used up',
};

const ON_READING: Wording = {
  subject: 'The file',
  remedy:
    'If it is text, name its encoding, such as "windows-1250" or "utf-16le", in read_file\'s "encoding".',
};
const ON_EDITING: Wording = {
  subject: 'The file',
  remedy: 'An edit would damage it. Read it with an "encoding", and write a copy in UTF-8 with write_file.',
};

interface Rewrite {
  /** The texts that the diff shows. */
  before: string;
  after: string;
  bytes: Buffer;
}

const path = z.string().describe('Relative to the workspace, or absolute');

/** The calls of a step run side by side, but two edits of one file must not. */
const lastCalls = new WeakMap<TurnRequest, Promise<unknown>>();

export const FILE_TOOLS: Tool[] = [
  fileTool(
    'read_file',
    'Read a text file, an image, or the text of a PDF or Office file.',
    z.object({
      path,
      offset: z.number().min(0).nullish().describe('Characters to skip'),
      encoding: z.string().nullish().describe('If not UTF-8, such as windows-1250'),
    }),
    async ({ path, offset, encoding }, { spec, request, maxResultChars }) => {
      const bytes = await readConfined(
        rootOf(path, spec.workspace, spec.readable),
        resolve(spec.workspace, path),
        MAX_READ_BYTES,
      );
      if (isImageName(path)) {
        return {
          text: `The image ${path}:`,
          images: [asBase64Image(await fitForModel(bytes, request.signal))],
        };
      }

      const text = isPacked(bytes, path)
        ? await readDocument(bytes, path, { signal: request.signal })
        : decode(bytes, encoding || undefined, ON_READING);
      const [start, chars] = [offset ?? 0, Math.max(maxResultChars - FOOTER_CHARS, FOOTER_CHARS)];
      const page = pageOf(text, start, chars);

      const next = start + page.length;
      return start + chars < text.length
        ? `${page}\n[There is more: read on with offset ${next} of ${text.length}.]`
        : page;
    },
  ),

  fileTool(
    'list_files',
    'List a folder.',
    z.object({ path: path.default('.') }),
    async ({ path }, { spec }) => {
      const folder = confinedPath(rootOf(path, spec.workspace, spec.readable), resolve(spec.workspace, path));
      const entries = await readdir(folder, { withFileTypes: true });
      return entries
        .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name))
        .sort()
        .join('\n');
    },
  ),

  fileTool(
    'write_file',
    'Create or replace a file.',
    z.object({ path, content: z.string() }),
    (input, context) =>
      change('write_file', input, context, (bytes) => ({
        before: bytes?.toString() ?? '',
        after: input.content,
        bytes: Buffer.from(input.content),
      })),
  ),

  fileTool(
    'edit_file',
    'Replace text that occurs exactly once in a file.',
    z.object({ path, old_text: z.string().min(1), new_text: z.string() }),
    (input, context) =>
      change('edit_file', input, context, (bytes) => edited(bytes, input.old_text, input.new_text)),
  ),
];

function fileTool<Input extends { path: string }>(
  name: string,
  description: string,
  schema: z.ZodType<Input>,
  run: (input: Input, context: ToolContext) => Promise<Output>,
): Tool {
  const inputSchema = z.toJSONSchema(schema, { io: 'input' });

  return reportedTool({ name, description, inputSchema }, async (given, context) => {
    const { data: input, error } = schema.safeParse(given);
    if (error) throw new Error(z.prettifyError(error));

    const call = Promise.allSettled([lastCalls.get(context.request)]).then(() => run(input, context));
    lastCalls.set(context.request, call);

    return call.catch((cause) => {
      const explanation = EXPLANATIONS[codeOf(cause) ?? ''];
      throw explanation ? new Error(`"${input.path}" ${explanation}.`) : cause;
    });
  });
}

/** The workspace, unless the path is in one of the lent folders. */
function rootOf(path: string, workspace: string, lent: string[]): string {
  return [workspace, ...lent].find((root) => isInside(root, resolve(workspace, path))) ?? workspace;
}

async function change(
  tool: string,
  input: { path: string },
  context: ToolContext,
  rewrite: (bytes: Buffer | null) => Rewrite,
): Promise<string> {
  const { workspace, readable, writable } = context.spec;
  const root = rootOf(input.path, workspace, writable);
  if (root === workspace && rootOf(input.path, workspace, readable) !== workspace) {
    throw new Error(`"${input.path}" is in a folder that was lent only for reading.`);
  }

  const target = confinedPath(root, resolve(workspace, input.path));
  const name = root === workspace ? relative(workspace, target) : target;
  const read = (): Promise<Buffer | null> =>
    readConfined(root, target, MAX_FILE_BYTES).catch((error) =>
      codeOf(error) === 'ENOENT' ? null : Promise.reject(error),
    );

  const earlier = await read();
  const { before, after, bytes } = rewrite(earlier);
  const { diffOf } = await import('../diff.ts');
  const diff = diffOf(name, before, after);
  await requireApproval(context, { kind: 'edit', tool, input, paths: [target], diff });

  // An approval can take minutes, in which another chat may have written the file.
  if (!isDeepStrictEqual(await read(), earlier)) {
    throw new Error(`"${name}" changed in the meantime. Read it and try again.`);
  }
  await writeConfined(root, target, bytes);
  return `Wrote ${count(bytes.length, 'byte')} to ${name}.`;
}

function edited(bytes: Buffer | null, oldText: string, newText: string): Rewrite {
  if (!bytes) throw new Error('The file does not exist. Create it with write_file.');

  const text = decode(bytes, undefined, ON_EDITING);

  // Models write line feeds, whatever the file has.
  const isCrlf = text.includes('\r\n') && !/(?<!\r)\n/.test(text);
  const asInFile = (lines: string): string => (isCrlf ? lines.replace(/\r?\n/g, '\r\n') : lines);

  const parts = text.split(asInFile(oldText));
  if (parts.length !== 2) {
    throw new Error(
      `old_text occurs ${count(parts.length - 1, 'time')}. Quote a passage that occurs exactly once.`,
    );
  }

  const after = parts.join(asInFile(newText));
  return { before: text, after, bytes: encodedLike(bytes, after) };
}

function encodedLike(earlier: Buffer, text: string): Buffer {
  const encoding = markedEncoding(earlier);
  if (!encoding) return Buffer.from(text);

  const bytes = Buffer.from(`\uFEFF${text}`, encoding === 'utf-8' ? 'utf8' : 'utf16le');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}
