import { isUtf8 } from 'node:buffer';
import { readdir } from 'node:fs/promises';
import { relative, resolve } from 'node:path';
import * as z from 'zod';
import { confinedPath, isInside, readConfined, writeConfined } from '../../base/confined-path.ts';
import { codeOf } from '../../base/errors.ts';
import { count } from '../../base/text.ts';
import type { SessionSpec, TurnRequest } from '../contract.ts';
import { reportedTool, requireApproval, type Tool, type ToolContext } from './tool.ts';

const MAX_FILE_BYTES = 2 ** 23;
/** Leaves room in a result for the line that says how to read on. */
const FOOTER_CHARS = 100;

const EXPLANATIONS: Record<string, string> = {
  ENOENT: 'does not exist',
  ENOTDIR: 'is not a folder, or lies under something that is not',
  EISDIR: 'is a folder',
  EACCES: 'is not open to this agent',
};

const path = z.string().describe('Relative to the workspace');

/** The calls of a step run side by side, but two edits of one file must not. */
const lastCalls = new WeakMap<TurnRequest, Promise<unknown>>();

export const FILE_TOOLS: Tool[] = [
  fileTool(
    'read_file',
    'Read a text file.',
    z.object({ path, offset: z.number().min(0).nullish().describe('Characters to skip') }),
    async ({ path, offset }, { spec, maxResultChars }) => {
      const text = decode(
        await readConfined(rootOf(path, spec), resolve(spec.workspace, path), MAX_FILE_BYTES),
      );
      const end = (offset ?? 0) + Math.max(maxResultChars - FOOTER_CHARS, FOOTER_CHARS);
      const page = text.slice(offset ?? 0, end).replace(/\p{Surrogate}$/u, '');

      const next = (offset ?? 0) + page.length;
      return end < text.length
        ? `${page}\n[There is more: read on with offset ${next} of ${text.length}.]`
        : page;
    },
  ),

  fileTool(
    'list_files',
    'List a folder.',
    z.object({ path: path.default('.') }),
    async ({ path }, { spec }) => {
      const folder = confinedPath(rootOf(path, spec), resolve(spec.workspace, path));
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
    (input, context) => change('write_file', input, context, () => input.content),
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
  run: (input: Input, context: ToolContext) => Promise<string>,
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

/** The workspace, unless the path is in a folder that was lent for reading. */
function rootOf(path: string, { workspace, readable }: SessionSpec): string {
  return [workspace, ...readable].find((root) => isInside(root, resolve(workspace, path))) ?? workspace;
}

async function change(
  tool: string,
  input: { path: string },
  context: ToolContext,
  rewrite: (bytes: Buffer | null) => string,
): Promise<string> {
  const { workspace } = context.spec;
  const target = confinedPath(workspace, input.path);
  const name = relative(workspace, target);
  const read = (): Promise<Buffer | null> =>
    readConfined(workspace, input.path, MAX_FILE_BYTES).catch((error) =>
      codeOf(error) === 'ENOENT' ? null : Promise.reject(error),
    );

  const before = await read();
  const after = rewrite(before);
  const { diffOf } = await import('../diff.ts');
  const diff = diffOf(name, before?.toString() ?? '', after);
  await requireApproval(context, { kind: 'edit', tool, input, paths: [target], diff });

  // An approval can take minutes, in which another chat may have written the file.
  if ((await read())?.toString() !== before?.toString()) {
    throw new Error(`"${name}" changed in the meantime. Read it and try again.`);
  }
  await writeConfined(workspace, target, after);
  return `Wrote ${count(Buffer.byteLength(after), 'byte')} to ${name}.`;
}

function edited(bytes: Buffer | null, oldText: string, newText: string): string {
  if (!bytes) throw new Error('The file does not exist. Create it with write_file.');

  const text = bytes.toString();
  if (!isUtf8(bytes)) {
    throw new Error('The file is not UTF-8, so an edit would damage it. Replace it whole with write_file.');
  }

  // Models write line feeds, whatever the file has.
  const isCrlf = text.includes('\r\n') && !/(?<!\r)\n/.test(text);
  const asInFile = (lines: string): string => (isCrlf ? lines.replace(/\r?\n/g, '\r\n') : lines);

  const parts = text.split(asInFile(oldText));
  if (parts.length !== 2) {
    throw new Error(
      `old_text occurs ${count(parts.length - 1, 'time')}. Quote a passage that occurs exactly once.`,
    );
  }
  return parts.join(asInFile(newText));
}

function decode(bytes: Buffer): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return new TextDecoder('utf-16le').decode(bytes);
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return new TextDecoder('utf-16be').decode(bytes);
  if (bytes.includes(0)) throw new Error('This is not a text file.');

  return new TextDecoder(isUtf8(bytes) ? 'utf-8' : 'windows-1252').decode(bytes);
}
