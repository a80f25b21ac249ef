import * as z from 'zod';
import { paragraphs } from '../base/text.ts';
import type { TurnRequest } from './contract.ts';

export const ASK_PERSON = 'ask_person';

/** As Claude Code and Codex both word it. */
export const OwnQuestion = z.object({
  question: z.string(),
  options: z.array(z.object({ label: z.string(), description: z.string().nullish() })).nullish(),
});

/**
 * A harness's own tool for asking the user would keep its process waiting at a terminal that no one sits at. This leaves
 * the question with our tool instead, and returns what to tell the model.
 */
export async function leaveQuestion(
  { tools }: TurnRequest,
  { question, options }: z.infer<typeof OwnQuestion>,
): Promise<string> {
  const tool = tools.find(({ name }) => name === ASK_PERSON);
  if (!tool) return 'No person can be asked from here. Put the question in your reply.';

  const meanings = options?.flatMap(({ label, description }) =>
    description ? `${label}: ${description}` : [],
  );
  const input = {
    question: paragraphs(question, meanings?.join('\n')),
    choices: options?.map(({ label }) => label),
  };
  return (await tool.call(input)).text;
}
