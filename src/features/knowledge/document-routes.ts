import * as z from 'zod';
import type { KnowledgeSource } from '../../book/definition.ts';
import type { Core } from '../../core/core.ts';
import { agentFor } from '../../core/people/access.ts';
import { PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { readBody } from '../../http/body.ts';
import { type Route, route } from '../../http/route.ts';
import { type Document, documentsOf } from './documents.ts';
import { entriesOf, MAX_FILE_BYTES } from './files.ts';
import { sourcesOf } from './names.ts';
import { idOf, labelOf } from './source.ts';
import { addDocument, isEditable, removeDocument, replaceDocument } from './uploads.ts';

const PATH = '/api/v1/agents/:agent/knowledge/documents';

const DocumentView = z
  .object({
    source: z.string().describe('The source that it belongs to'),
    name: z.string().describe('As it is cited'),
    state: z.enum(['indexing', 'ready', 'failed']),
    error: z.string().nullable(),
    size: z.int().nullable().describe('Of its file, in bytes'),
    isEditable: z.boolean().describe('Whether it can be replaced and removed here'),
  })
  .meta({ id: 'KnowledgeDocument' });
export type DocumentView = z.infer<typeof DocumentView>;

const Named = z.object({ source: z.string(), name: z.string() });

export function documentRoutes(core: Core): Route[] {
  return [
    route({
      method: 'GET',
      path: PATH,
      summary: "List the documents of an agent's knowledge, each with its state",
      access: 'admin',
      query: Paging,
      answer: PageOf(DocumentView),
      async handle({ user, params, query }) {
        const knowledge = sourcesOf(agentFor(core, user, params.agent).definition);
        return pageOfAll((await Promise.all(knowledge.map((source) => viewsOf(core, source)))).flat(), query);
      },
    }),

    route({
      method: 'POST',
      path: PATH,
      summary: "Store the body as a document, in a folder beside the agent's book. 409 if the name is taken",
      access: 'admin',
      query: z.object({ name: z.string(), replace: z.stringbool().default(false) }),
      answer: DocumentView.pick({ name: true }),
      status: 201,
      async handle({ user, params, query, c }) {
        const bytes = await readBody(c.env.incoming, MAX_FILE_BYTES);
        return {
          name: await addDocument(core, agentFor(core, user, params.agent), query.name, bytes, query.replace),
        };
      },
    }),

    route({
      method: 'PUT',
      path: PATH,
      summary: "Replace a document's file with the body",
      access: 'admin',
      query: Named,
      async handle({ user, params, query, c }) {
        const bytes = await readBody(c.env.incoming, MAX_FILE_BYTES);
        await replaceDocument(core, agentFor(core, user, params.agent), query.source, query.name, bytes);
      },
    }),

    route({
      method: 'DELETE',
      path: PATH,
      summary: "Delete a document's file",
      access: 'admin',
      query: Named,
      handle: ({ user, params, query }) =>
        removeDocument(core, agentFor(core, user, params.agent), query.source, query.name),
    }),
  ];
}

/** Files are listed as they are on disk, so one that has just come is there before it has been read. */
async function viewsOf({ db, config }: Core, source: KnowledgeSource): Promise<DocumentView[]> {
  const live = (await documentsOf(db, idOf(source))).filter(({ isLive }) => isLive);
  const view = (name: string, read: Document | undefined): DocumentView => ({
    source: labelOf(source),
    name,
    state: read ? (read.error ? 'failed' : 'ready') : 'indexing',
    error: read?.error ?? null,
    size: null,
    isEditable: false,
  });
  if (source.kind === 'url') return live.map((document) => view(document.name, document));

  const versions = new Map(live.map((document) => [`${document.name} ${document.stamp}`, document]));
  return (await entriesOf(config.projectDir, source)).map((file) => ({
    ...view(file.name, versions.get(`${file.name} ${file.stamp}`)),
    size: file.problem ? null : file.size,
    isEditable: !file.problem && isEditable(config.projectDir, file),
  }));
}
