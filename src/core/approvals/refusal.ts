import type { Action } from '../../harness/contract.ts';
import type { Policy } from './policy.ts';

const READ_ONLY =
  'Nobody was asked. This agent is read-only (PERMISSIONS read-only): it may read files, but change nothing, and run only the commands that its book allows.';

/** Why the policy denies an action, and what would pass instead. A harness may word it as a person's refusal. */
export function refusalOf(action: Action, { allowedCommands }: Policy): string {
  if (action.kind !== 'command') return READ_ONLY;

  const allowed = allowedCommands.map((words) => words.join(' '));
  if (allowed.length === 0) return `${READ_ONLY} It allows none, so use your other tools.`;

  const example = allowed.find((words) => action.command.includes(`${words.split(' ')[0]} `)) ?? allowed[0];
  return [
    READ_ONLY,
    `Each part of a command must begin with exactly these words: ${allowed.map((words) => `\`${words}\``).join(', ')}.`,
    'Put options after them, and use no redirection, substitution or variable.',
    `For another of your folders, write \`cd FOLDER && ${example}\`.`,
  ].join(' ');
}
