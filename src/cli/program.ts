import { Command } from 'commander';
import { packageVersion } from '../base/package.ts';
import { addBackup } from './backup.ts';
import { addChanges } from './changes.ts';
import { addChat } from './chat.ts';
import { addCheck } from './check.ts';
import { addConnect } from './connect.ts';
import { addDoctor } from './doctor.ts';
import { addAnswer } from './errands.ts';
import { addHooks } from './hooks.ts';
import { addInit } from './init.ts';
import { addLink } from './link.ts';
import { addPairing } from './pairing.ts';
import { addPause } from './pause.ts';
import { addPeople } from './people.ts';
import { addPlans } from './plans.ts';
import { addPromptbook } from './promptbook.ts';
import { addService } from './service.ts';
import { addSpend } from './spend.ts';
import { addStart } from './start.ts';
import { addStatus } from './status.ts';
import { addTest } from './test.ts';
import { addWorker } from './worker.ts';

const COMMANDS = [
  addStart,
  addInit,
  addChat,
  addCheck,
  addTest,
  addDoctor,
  addConnect,
  addStatus,
  addAnswer,
  addPause,
  addPlans,
  addSpend,
  addLink,
  addPeople,
  addPairing,
  addHooks,
  addChanges,
  addBackup,
  addService,
  addWorker,
  addPromptbook,
];

export function createProgram(): Command {
  const program = new Command('retinue')
    .description('A server for long-lived AI agents, each written as a plain-text book.')
    .version(packageVersion())
    .enablePositionalOptions()
    .exitOverride()
    .showHelpAfterError('(add --help for usage and examples)')
    .addHelpText(
      'after',
      '\nExamples:\n  retinue start --demo\n  retinue start\n  retinue chat assistant "What can you do?"',
    );

  for (const add of COMMANDS) add(program);
  return program;
}
