import * as z from 'zod';
import type { TurnRequest } from '../contract.ts';
import { leaveQuestion, OwnQuestion } from '../own-questions.ts';

const Asking = z.object({ questions: z.array(OwnQuestion.extend({ id: z.string() })) });

/** Answers `request_user_input`. Codex has no way to say "later" but in the place of each answer. */
export async function leaveQuestions(request: TurnRequest, params: unknown): Promise<object> {
  const answers = new Map<string, { answers: string[] }>();
  for (const question of Asking.parse(params).questions) {
    answers.set(question.id, { answers: [await leaveQuestion(request, question)] });
  }
  return { answers: Object.fromEntries(answers) };
}
