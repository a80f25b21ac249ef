import { existsSync } from 'node:fs';
import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import { DiagnosticView } from '../../core/agents/diagnostic-view.ts';
import { loadLibrary } from '../../core/agents/library.ts';
import type { Core } from '../../core/core.ts';
import { PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import { type BookFile, BookFiles } from './book-files.ts';
import { renameWarnings } from './mentions.ts';
import { newName } from './names.ts';
import { keepReplaced } from './replaced.ts';
import { createFromTemplate, listTemplates } from './templates.ts';

const Path = z.string().max(1024).describe('From the project folder, such as agents/helper.book');

const BookSummary = z.object({
  path: Path,
  agent: z
    .object({ id: z.string(), slug: z.string(), name: z.string(), version: z.int() })
    .nullable()
    .describe('None until the book has been free of errors once'),
  diagnostics: z.array(DiagnosticView),
});
type BookSummary = z.infer<typeof BookSummary>;

const BookView = BookSummary.extend({ source: z.string(), revision: z.string() }).meta({ id: 'Book' });
export type BookView = z.infer<typeof BookView>;

const CheckView = z.object({
  diagnostics: z.array(DiagnosticView),
  prompt: z.string().nullable().describe('The compiled instructions. None if there is an error'),
});
export type CheckView = z.infer<typeof CheckView>;

const TemplateView = z.object({ id: z.string(), name: z.string(), summary: z.string() });
export type TemplateView = z.infer<typeof TemplateView>;

function listBooks({ agents, bookshelf }: Core): BookSummary[] {
  const books = new Map<string, BookSummary>();
  for (const [path, diagnostics] of bookshelf.diagnostics) {
    books.set(path, { path, agent: null, diagnostics });
  }

  for (const agent of agents.list()) {
    const { id, slug, name, version, path } = agent;
    books.set(path, {
      path,
      agent: { id, slug, name, version },
      diagnostics: bookshelf.diagnosticsOf(agent),
    });
  }
  return [...books.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
}

export function bookRoutes(deps: Core): Route[] {
  const { bookshelf } = deps;
  const { projectDir } = bookshelf.options;
  const files = new BookFiles(projectDir);

  const viewOf = (file: BookFile): BookView => ({
    agent: null,
    diagnostics: [],
    ...listBooks(deps).find(({ path }) => path === file.path),
    ...file,
  });

  return [
    route({
      method: 'GET',
      path: '/api/v1/books',
      summary: 'List the books, broken ones too',
      access: 'admin',
      query: Paging,
      answer: PageOf(BookSummary),
      handle: ({ query }) => pageOfAll(listBooks(deps), query),
    }),

    route({
      method: 'POST',
      path: '/api/v1/books',
      summary: 'Write a new book from a template',
      access: 'admin',
      body: z.strictObject({ name: z.string().trim().max(200), template: z.string().default('assistant') }),
      answer: BookView,
      status: 201,
      async handle({ user, body }) {
        const templates = listTemplates();
        const template = templates.find(({ id }) => id === body.template);
        if (!template) {
          const message = `There is no template "${clip(body.template, 80)}". Choose one of ${templates.map(({ id }) => id).join(', ')}.`;
          throw new Fault('invalid', 'unknown_template', message);
        }

        // The name may be that of a book which was removed a moment ago.
        await bookshelf.refresh();
        const { name, slug } = newName(deps, body.name);
        // A renamed agent's file keeps its old name.
        const wanted = `agents/${slug}.book`;
        const path = deps.agents.list().some((it) => it.path === wanted) ? files.freePath(wanted) : wanted;
        const timeZone = user.timeZone === deps.timeZone() ? null : user.timeZone;
        const book = { name, path, timeZone };
        return viewOf(await bookshelf.create(path, () => createFromTemplate(projectDir, template, book)));
      },
    }),

    route({
      method: 'GET',
      path: '/api/v1/books/templates',
      summary: 'List the templates for a new book',
      access: 'admin',
      query: Paging,
      answer: PageOf(TemplateView),
      handle: ({ query }) =>
        pageOfAll(
          listTemplates().map((template) => TemplateView.parse(template)),
          query,
        ),
    }),

    route({
      method: 'GET',
      path: '/api/v1/books/file',
      summary: "Read a book's file",
      access: 'admin',
      query: z.object({ path: Path }),
      answer: BookView,
      handle: ({ query }) => viewOf(files.read(query.path)),
    }),

    route({
      method: 'PUT',
      path: '/api/v1/books/file',
      summary: "Save a book's file, even with errors. 409 if it is no longer at that revision",
      access: 'admin',
      body: z.strictObject({
        path: Path,
        source: z.string(),
        revision: z.string().nullable().describe('As last read, or null for a file that must not exist'),
      }),
      answer: BookView,
      async handle({ body: { path, source, revision } }) {
        const save = (): BookFile => files.save(path, source, revision);
        files.locate(path);
        if (revision === null) return viewOf(await bookshelf.create(path, save));

        // What is replaced stays in the history: as a version if it is good, and else as it is.
        await bookshelf.refresh();
        if (existsSync(files.locate(path))) {
          const earlier = files.read(path);
          if (earlier.revision === revision) await keepReplaced(deps, earlier);
        }

        const file = save();
        await bookshelf.refresh();
        return viewOf(file);
      },
    }),

    route({
      method: 'DELETE',
      path: '/api/v1/books/file',
      summary:
        "Delete a book's file, which removes its agent if it has one. 409 if it is no longer at that revision",
      access: 'admin',
      query: z.object({ path: Path, revision: z.string() }),
      async handle({ query: { path, revision } }) {
        await bookshelf.refresh();
        await keepReplaced(deps, files.read(path));
        files.remove({ path, revision });
        await bookshelf.refresh();
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/books/check',
      summary: 'Check and compile unsaved text, as if it were the file at that path',
      access: 'admin',
      body: z.strictObject({ path: Path, source: z.string() }),
      answer: CheckView,
      async handle({ body: { path, source } }) {
        files.locate(path);
        const { entries } = await loadLibrary({ ...bookshelf.options, drafts: new Map([[path, source]]) });

        const entry = entries.find((book) => book.path === path);
        const diagnostics = entry ? [...(await renameWarnings(deps, entry)), ...entry.diagnostics] : [];
        return { diagnostics, prompt: entry?.definition?.instructions ?? null };
      },
    }),
  ];
}
