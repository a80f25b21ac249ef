import * as z from 'zod';
import type { Core } from '../../core/core.ts';
import { maySeeErrand } from '../../core/errands/access.ts';
import { answerQuestion, dismissQuestion } from '../../core/errands/answer.ts';
import { type Errand, listErrands } from '../../core/errands/errand.ts';
import { mapPage, PageOf, Paging } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';
import { QuestionView, viewOfQuestion } from './view.ts';

export function questionRoutes(core: Core): Route[] {
  const { db } = core;
  const viewOf = (question: Errand): QuestionView => viewOfQuestion(core, question);

  return [
    route({
      method: 'GET',
      path: '/api/v1/questions',
      summary: 'List the open questions that you may answer, oldest first',
      access: 'member',
      query: Paging.extend({
        chat: z.string().optional().describe('Lists those of this chat instead, open or not'),
      }),
      answer: PageOf(QuestionView),
      async handle({ user, query }) {
        const match = query.chat === undefined ? { state: 'open' as const } : { replyChatId: query.chat };
        const userId = user.role === 'admin' ? undefined : user.id;

        const { items, next } = await listErrands(db, { ...match, userId, kind: 'question' }, query);
        return mapPage({ items: items.filter((it) => maySeeErrand(core, user, it)), next }, viewOf);
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/questions/:id',
      summary: 'Answer a question, which resumes the work. Any answer after the first is refused',
      access: 'member',
      body: z.object({ answer: z.string() }),
      answer: QuestionView,
      handle: async ({ user, params: { id }, body: { answer } }) =>
        viewOf(await db.write((tx) => answerQuestion(tx, core, { id, user, answer }))),
    }),

    route({
      method: 'DELETE',
      path: '/api/v1/questions/:id',
      summary: 'Dismiss a question without an answer',
      access: 'member',
      async handle({ user, params: { id } }) {
        await db.write((tx) => dismissQuestion(tx, core, { id, user }));
      },
    }),
  ];
}
