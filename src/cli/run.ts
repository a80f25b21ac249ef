import { CommanderError } from 'commander';
import { codeOf, Fault, messageOf } from '../base/errors.ts';
import { createProgram } from './program.ts';
import { complain } from './terminal.ts';

// Output that cannot be written must not take a server down. A reader that has had enough, such as `head`, is no fault.
process.stderr.on('error', () => {});
process.stdout.on('error', (error) => {
  if (codeOf(error) === 'EPIPE' || codeOf(error) === 'EIO' || process.exitCode) return;
  complain(`retinue: Some output was lost (${messageOf(error)}). Make room for it, or send it elsewhere.`);
  process.exitCode = 1;
});

try {
  await createProgram().parseAsync();
} catch (error) {
  // Commander has printed its own message.
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    complain(`retinue: ${messageOf(error)}`);
    process.exitCode = error instanceof Fault && error.kind === 'invalid' ? 2 : 1;
  }
}
