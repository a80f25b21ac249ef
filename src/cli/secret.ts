import { buffer } from 'node:stream/consumers';
import { decodeText } from '../base/decode.ts';
import { Fault } from '../base/errors.ts';

/** Asks twice on a terminal, and otherwise reads standard input: an argument would show in `ps` and in history. */
export async function readSecret(noun: 'password' | 'signing secret', name: string): Promise<string> {
  if (process.stdin.isTTY) return ask(`${noun.replace(/^./, (first) => first.toUpperCase())} for ${name}`);

  const secret = decodeText(await buffer(process.stdin)).replace(/\n+$/, '');
  if (secret && !secret.includes('\n')) return secret;
  throw new Fault(
    'invalid',
    'no_password',
    `Standard input must hold the ${noun}, on one line. Pipe it in, or use a terminal.`,
  );
}

async function ask(question: string): Promise<string> {
  const prompts = await import('@clack/prompts');
  const prompt = async (
    message: string,
    problemOf: (typed: string) => string | undefined,
  ): Promise<string> => {
    const answer = await prompts.password({
      message,
      clearOnError: true,
      validate: (typed) => problemOf(typed ?? ''),
    });
    if (typeof answer === 'string') return answer;
    throw new Fault('conflict', 'cancelled', 'Cancelled. Nothing was changed.');
  };

  const secret = await prompt(question, (typed) =>
    typed.length < 8 ? 'Use at least 8 characters.' : undefined,
  );
  return prompt('The same again', (typed) => (typed === secret ? undefined : 'The two differ.'));
}
