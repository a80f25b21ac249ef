import { spawn } from 'node:child_process';
import { isCancel, log, password, select, text } from '@clack/prompts';
import { Fault } from '../../base/errors.ts';
import { printable } from '../../base/text.ts';
import { pastNpmShim } from '../../process/npm-shim.ts';
import type { Dialogue } from './dialogue.ts';

export const terminalDialogue: Dialogue = {
  async choose(message, choices) {
    const options = choices.map(({ label, hint }, value) => ({ value, label, hint }));
    const index = await select({ message, options });
    return (isCancel(index) ? undefined : choices[index])?.value ?? cancelled();
  },

  async ask({ message, isSecret, suggestion, check }) {
    const validate = (answer = ''): string | undefined => check(answer.trim());
    const answer = await (isSecret
      ? password({ message, validate })
      : text({ message, validate, initialValue: suggestion }));
    return isCancel(answer) ? cancelled() : (answer ?? '').trim();
  },

  tell: (message) => log.info(printable(message)),

  // Not supervised: it must stay in the terminal's own process group to read it, and to get its Ctrl+C.
  handOver: ({ command, args, cwd, env }) =>
    new Promise((resolve) => {
      const program = pastNpmShim({ command, args });
      spawn(program.command, program.args, { cwd, env, stdio: 'inherit' })
        .once('error', () => resolve(false))
        .once('exit', (code) => resolve(code === 0));
    }),
};

function cancelled(): never {
  throw new Fault('unavailable', 'cancelled', 'Cancelled. Run "retinue connect" to begin again.');
}
