import * as z from 'zod';
import { DiagnosticView } from '../../core/agents/diagnostic-view.ts';
import type { Core } from '../../core/core.ts';
import { PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { EventStream } from '../../http/event-stream.ts';
import { hangUpOf } from '../../http/hang-up.ts';
import { type Route, route } from '../../http/route.ts';
import type { Runs } from './runs.ts';
import { suitesIn } from './suite.ts';

const MAX_REPEAT = 50;

const Path = z.string().max(1024).describe("The book's, such as agents/helper.book");

const SuiteView = z.object({
  path: Path.nullable(),
  file: z.string(),
  cases: z.array(z.object({ name: z.string(), line: z.int() })).describe('None if the file has an error'),
  diagnostics: z.array(DiagnosticView),
});
export type SuiteView = z.infer<typeof SuiteView>;

export function testRoutes(core: Core, runs: Runs): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/tests',
      summary: "List the books' test files, with their cases and what is wrong with them",
      access: 'admin',
      query: Paging.extend({ path: Path.optional() }),
      answer: PageOf(SuiteView),
      async handle({ query }) {
        const suites = await suitesIn(core.config.projectDir, 'agents');
        const views = suites
          .filter(({ book }) => query.path === undefined || book === query.path)
          .map(({ book, ...suite }) => SuiteView.parse({ ...suite, path: book }));
        return pageOfAll(views, query);
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/tests/runs',
      summary:
        "Run a book's tests. Streams events of progress, and then a report or an error. Hanging up stops it",
      access: 'admin',
      body: z.strictObject({
        path: Path,
        source: z.string().optional().describe("Unsaved text, in place of the book's file"),
        against: z
          .string()
          .trim()
          .min(1)
          .max(200)
          .optional()
          .describe("A recorded version's number, or a git revision"),
        repeat: z.int().min(1).max(MAX_REPEAT).default(1),
        only: z.string().optional().describe('Only the cases whose names hold this'),
      }),
      async handle({ body, user, c }) {
        const run = await runs.accept(user, body);
        const stream = new EventStream(c);
        void run(hangUpOf(c), (event) =>
          stream.send({ event: event.type, data: JSON.stringify(event) }),
        ).then(() => stream.end());
        return stream.response;
      },
    }),
  ];
}
