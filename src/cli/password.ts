import { buffer } from 'node:stream/consumers';
import { decodeText } from '../base/decode.ts';
import { Fault } from '../base/errors.ts';

/** Asks twice on a terminal, and otherwise reads standard input: an argument would show in `ps` and in history. */
export async function readPassword(name: string): Promise<string> {
  if (process.stdin.isTTY) return ask(name);

  const password = decodeText(await buffer(process.stdin)).replace(/\n+$/, '');
  if (password && !password.includes('\n')) return password;
  throw new Fault(
    'invalid',
    'no_password',
    'Standard input must hold the password, on one line. Pipe it in, or use a terminal.',
  );
}

async function ask(name: string): Promise<string> {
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

  const password = await prompt(`Password for ${name}`, (typed) =>
    typed.length < 8 ? 'Use at least 8 characters.' : undefined,
  );
  return prompt('The same again', (typed) => (typed === password ? undefined : 'The two differ.'));
}
