import * as z from 'zod';
import type { TurnRequest } from '../contract.ts';
import { leaveQuestion, OwnQuestion } from '../own-questions.ts';

export const ASKING_TOOL = 'AskUserQuestion';

const Asking = z.object({ questions: z.array(OwnQuestion) });

/** The call is denied, since Claude Code would tell the model of an allowed one that the person has answered. */
export async function leaveQuestions(request: TurnRequest, input: unknown): Promise<object> {
  const told = new Set<string>();
  for (const question of Asking.safeParse(input).data?.questions ?? []) {
    told.add(await leaveQuestion(request, question));
  }
  return { behavior: 'deny', message: [...told].join('\n') || 'There was no question in that call.' };
}
