import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import type { Core } from '../../core/core.ts';
import { choicesOf, type Errand } from '../../core/errands/errand.ts';

export const QuestionView = z
  .object({
    id: z.string().describe('Also that of its notice in the chat'),
    agentId: z.string(),
    agentName: z.string(),
    chatId: z.string().describe('Where the work reports, and the question is shown'),
    turnId: z.string().describe('The turn that asked'),
    userId: z.string().nullable().describe('The person whom it is for. With none, it is for the admins'),
    question: z.string(),
    choices: z.array(z.string()).describe('An answer need not be one of them'),
    state: z.string().describe('open, answered, cancelled (dismissed) or withdrawn (its work was stopped)'),
    answer: z.string().nullable(),
    closedBy: z.string().nullable().describe('The name of whoever answered or dismissed it'),
    createdAt: z.iso.datetime(),
    endedAt: z.iso.datetime().nullable(),
  })
  .meta({ id: 'Question' });
export type QuestionView = z.infer<typeof QuestionView>;

export function viewOfQuestion({ agents }: Core, question: Errand): QuestionView {
  return {
    id: question.id,
    agentId: question.agentId,
    agentName: agents.nameOf(question.agentId),
    chatId: question.replyChatId,
    turnId: question.turnId,
    userId: question.userId,
    question: question.text,
    choices: choicesOf(question),
    state: question.state,
    answer: question.state === 'answered' ? question.result : null,
    closedBy: question.respondent,
    createdAt: isoTime(question.createdAt),
    endedAt: isoTime(question.endedAt),
  };
}
