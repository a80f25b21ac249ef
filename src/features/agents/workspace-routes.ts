import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import type { Core } from '../../core/core.ts';
import { Member, spaceFor } from '../../core/people/space.ts';
import { PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { imageTypeOf, sendDownload } from '../../http/download.ts';
import { type Route, route } from '../../http/route.ts';
import { listFolder, measure, openFile, previewFile } from './workspace-files.ts';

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

export function workspaceRoutes(deps: Core): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/workspace',
      summary: "List a folder of an agent's workspace",
      access: 'admin',
      query: Paging.extend({ path: Path.default(''), member: Member }),
      answer: PageOf(EntryView),
      async handle({ user, params, query }) {
        const { workspace } = await spaceFor(deps, user, params.agent, query.member);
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
      query: z.object({ path: Path, member: Member }),
      answer: PreviewView,
      async handle({ user, params, query: { path, member } }) {
        const { workspace } = await spaceFor(deps, user, params.agent, member);
        return { ...(await previewFile(workspace, path)), isImage: imageTypeOf(path) !== undefined };
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/agents/:agent/workspace/download',
      summary: 'Download a file',
      access: 'admin',
      query: z.object({ path: Path, member: Member }),
      async handle({ user, params, query: { path, member }, c }) {
        const { workspace } = await spaceFor(deps, user, params.agent, member);
        return sendDownload(c, await openFile(workspace, path), path);
      },
    }),
  ];
}
