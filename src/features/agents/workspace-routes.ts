import { basename, extname } from 'node:path';
import { Readable } from 'node:stream';
import * as z from 'zod';
import { listFolder, measure, openFile, previewFile } from './workspace-files.ts';
import { isoTime } from '../../base/clock.ts';
import { storable } from '../../base/text.ts';
import { readMemory } from '../memory/memory.ts';
import { agentFor } from '../../core/people/access.ts';
import type { HttpDeps } from '../../core/core.ts';
import { PageOf, Paging, pageOfAll } from '../../http/paging.ts';
import { type Route, route } from '../../http/route.ts';

const Path = z.string().max(4096).describe('Inside the workspace');

const EntryView = z.object({
  name: z.string(),
  kind: z.string().describe('folder, file, link or other. A link is never followed'),
  size: z.int().nullable().describe('Of a file, in bytes'),
  modifiedAt: z.iso.datetime().nullable(),
});
export type EntryView = z.infer<typeof EntryView>;

const PreviewView = z.object({
  size: z.int(),
  text: z.string().nullable().describe('The first 256 KiB, if it is text'),
  isCut: z.boolean(),
  isImage: z.boolean().describe('Whether its download can be shown as a picture'),
});
export type PreviewView = z.infer<typeof PreviewView>;

const MemoryView = z.object({ number: z.int(), text: z.string() });
export type MemoryView = z.infer<typeof MemoryView>;

/** Pictures that can hold no script, so not SVG. Every other file is sent as bare bytes. */
const IMAGE_TYPES = new Map([
  ['.png', 'image/png'],
  ['.jpg', 'image/jpeg'],
  ['.jpeg', 'image/jpeg'],
  ['.gif', 'image/gif'],
  ['.webp', 'image/webp'],
  ['.avif', 'image/avif'],
]);

function imageTypeOf(path: string): string | undefined {
  return IMAGE_TYPES.get(extname(path).toLowerCase());
}

/** An agent wrote the file, so a browser must never take it for a page or a script of ours. */
function downloadHeaders(path: string): Record<string, string> {
  const escaped = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  const name = encodeURIComponent(storable(basename(path))).replace(/['()*]/g, escaped);

  return {
    'content-type': imageTypeOf(path) ?? 'application/octet-stream',
    'content-disposition': `attachment; filename*=UTF-8''${name}`,
    'content-security-policy': "sandbox; default-src 'none'",
    'cross-origin-resource-policy': 'same-origin',
    'x-content-type-options': 'nosniff',
    'cache-control': 'no-store',
  };
}

export function workspaceRoutes(deps: HttpDeps): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/workspace',
      summary: "List a folder of an agent's workspace",
      access: 'admin',
      query: Paging.extend({ path: Path.default('') }),
      answer: PageOf(EntryView),
      async handle({ user, params, query }) {
        const { workspace } = agentFor(deps, user, params.agent);
        const { items, next } = pageOfAll(await listFolder(workspace, query.path), query);

        const measured = items.map(async ({ name, kind }) => {
          const found = await measure(workspace, query.path, name);
          const size = found && kind === 'file' ? found.size : null;
          return { name, kind, size, modifiedAt: isoTime(found?.mtimeMs ?? null) };
        });
        return { items: await Promise.all(measured), next };
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/workspace/preview',
      summary: 'Read the start of a file as text',
      access: 'admin',
      query: z.object({ path: Path }),
      answer: PreviewView,
      async handle({ user, params, query: { path } }) {
        const { workspace } = agentFor(deps, user, params.agent);
        return { ...(await previewFile(workspace, path)), isImage: imageTypeOf(path) !== undefined };
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/workspace/download',
      summary: 'Download a file',
      access: 'admin',
      query: z.object({ path: Path }),
      async handle({ user, params, query: { path }, c }) {
        const file = await openFile(agentFor(deps, user, params.agent).workspace, path);
        const bytes = file.createReadStream();
        // Also when the answer's body is never read, as for HEAD.
        c.env.outgoing.once('close', () => bytes.destroy());
        if (c.env.outgoing.destroyed) bytes.destroy();

        return new Response(Readable.toWeb(bytes) as ReadableStream, { headers: downloadHeaders(path) });
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/memory',
      summary: 'List what an agent remembers, oldest first',
      access: 'admin',
      query: Paging,
      answer: PageOf(MemoryView),
      async handle({ user, params, query }) {
        return pageOfAll(await readMemory(deps.db, agentFor(deps, user, params.agent).id), query);
      },
    }),
  ];
}
