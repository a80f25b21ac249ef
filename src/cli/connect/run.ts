import { describeOffer, harnessNamed } from '../../harness/connect/offers.ts';
import { DETECTED_HARNESSES } from '../../harness/harnesses.ts';
import { resolveConfig } from '../../server/config.ts';
import { say } from '../terminal.ts';
import { connect } from './guide.ts';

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
