import { Fault } from '../../base/errors.ts';
import { nearest } from '../../book/nearest.ts';
import { DETECTED_HARNESSES } from '../../harness/harnesses.ts';
import { resolveConfig } from '../../server/config.ts';
import { say } from '../terminal.ts';
import { connect } from './guide.ts';
import { type Connectable, describeOffer } from '../../harness/connect/offers.ts';

export async function runConnect(dir: string, typed: string | undefined): Promise<void> {
  const name = typed === undefined ? undefined : harnessNamed(typed);
  const config = resolveConfig({ dir, options: { demo: false }, env: process.env });

  if (process.stdin.isTTY && process.stdout.isTTY) {
    const { terminalDialogue } = await import('./terminal-dialogue.ts');
    return connect({ config, dialogue: terminalDialogue, ownEnv: process.env }, name);
  }

  for (const each of name ? [name] : DETECTED_HARNESSES) say(`${describeOffer(each)}\n`);
  say('Then run "retinue doctor". In a terminal, "retinue connect" does these steps with you.');
}

function harnessNamed(typed: string): Connectable {
  // People type the program's name as often as the harness's.
  const word = typed.trim().toLowerCase();
  const found = DETECTED_HARNESSES.find((name) => name === word || name.split('-').includes(word));
  if (found && word !== 'code' && word !== 'openai') return found;

  const guess = nearest(word, DETECTED_HARNESSES);
  const remedy = guess ? `Did you mean ${guess}?` : `Name one of ${DETECTED_HARNESSES.join(', ')}.`;
  const cause = ['acp', 'command', 'langgraph'].includes(word)
    ? `"${word}" needs no connecting: name it in a book's HARNESS line, as docs/harnesses.md shows.`
    : `There is no harness "${typed}". ${remedy}`;
  throw new Fault('invalid', 'unknown_harness', cause);
}
