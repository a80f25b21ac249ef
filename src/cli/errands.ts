import type { Command } from 'commander';
import type { AgentView, DelegationView, QuestionView } from '../api.ts';
import { clip } from '../base/text.ts';
import { withServer } from './client.ts';
import { addCommand, type ProjectOptions } from './command.ts';
import { say, sayTable } from './terminal.ts';

const WORK_CHARS = 50;

export function addAnswer(program: Command): void {
  addCommand(program, 'answer <question> <answer...>', 'answer a question that "retinue status" lists', [
    'retinue answer 019b6c7e-5d2a-7c41-9f0e-3b8a1d4e6f27 "Yes, on Monday"',
  ]).action((id: string, words: string[], { dir }: ProjectOptions) =>
    withServer(dir, async (client) => {
      const path = `/api/v1/questions/${encodeURIComponent(id)}`;
      const { agentName } = await client.post<QuestionView>(path, { answer: words.join(' ') });

      say(
        client.isPrivate
          ? `The answer is stored. ${agentName} goes on when you run "retinue start".`
          : `${agentName} has the answer, and goes on.`,
      );
    }),
  );
}

interface Errands {
  agents: Pick<AgentView, 'id' | 'slug'>[];
  questions: QuestionView[];
  delegations: DelegationView[];
}

export function printErrands({ agents, questions, delegations }: Errands): void {
  const slugOf = (agentId: string): string => agents.find(({ id }) => id === agentId)?.slug ?? agentId;

  if (delegations.length > 0) {
    say();
    sayTable(
      ['HANDED OVER BY', 'TO', 'WORK', 'STATE'],
      delegations.map(({ agentId, teammate, message, state, waitingFor }) => [
        slugOf(agentId),
        slugOf(teammate.id),
        clip(message, WORK_CHARS),
        waitingFor?.message ?? state,
      ]),
    );
  }

  if (questions.length > 0) {
    say();
    sayTable(
      ['QUESTION', 'AGENT', 'ASKS'],
      questions.map(({ id, agentId, question, choices }) => [
        id,
        slugOf(agentId),
        choices.length > 0 ? `${question} (${choices.join(' / ')})` : question,
      ]),
    );
    say('Answer with "retinue answer QUESTION ANSWER", or in the web app.', 'yellow');
  }
}
