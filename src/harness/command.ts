import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { paragraphs } from '../base/text.ts';
import { describeExit, type Launch } from '../process/child.ts';
import { findProgram } from '../process/find-program.ts';
import { confine } from '../process/sandbox.ts';
import {
  type Driver,
  failed,
  type Host,
  type Outcome,
  type SessionSpec,
  type Target,
  type TurnRequest,
  unusable,
} from './contract.ts';

/** Any program, started once a turn: the chat goes in as JSON, and what it prints is the reply. */
export function commandDriver(host: Host): Driver {
  return {
    keepsHistory: false,

    async probe(target) {
      return locate(host, target)
        ? { usable: true, billing: 'unknown', reportsCost: false, confinable: true }
        : unusable('not-installed', notFound(target));
    },

    open: (spec) => ({ isWarm: false, run: (request) => run(host, spec, request), close: async () => {} }),
  };
}

async function run(host: Host, spec: SessionSpec, request: TurnRequest): Promise<Outcome> {
  const command = locate(host, spec);
  if (!command) return failed('not-installed', notFound(spec));

  const child = host.supervisor.spawn(launchOf(command, spec, request));
  const stop = (): void => void child.stop();
  request.signal.addEventListener('abort', stop);

  child.stdout.on('data', (text: string) => request.emit({ type: 'text', text }));
  child.stdin.end(
    JSON.stringify({
      version: 1,
      instructions: paragraphs(spec.instructions, request.context),
      messages: [...request.history, { role: 'user', text: request.text }],
    }),
  );

  const exit = await child.ended;
  request.signal.removeEventListener('abort', stop);

  if (request.signal.aborted) return { type: 'aborted' };
  if (exit.code === 0) return { type: 'answered' };
  return failed('crash', paragraphs(`The program ${spec.args[0]} ${describeExit(exit)}.`, child.stderrTail));
}

function launchOf(command: string, spec: SessionSpec, request: TurnRequest): Launch {
  // The program runs in the workspace, so an argument that names a file beside the book needs its full path.
  const namesFile = (word: string): boolean => word !== '' && existsSync(resolve(spec.dir, word));
  const args = spec.args.slice(1).map((word) => (namesFile(word) ? resolve(spec.dir, word) : word));

  const named = [
    command,
    ...spec.args
      .slice(1)
      .filter(namesFile)
      .map((word) => resolve(spec.dir, word)),
  ];
  const confinement = spec.confinement && {
    ...spec.confinement,
    readable: [...spec.confinement.readable, ...named],
  };
  return confine({ command, args, cwd: spec.workspace, env: { ...spec.env, ...request.env } }, confinement);
}

function locate(host: Host, { args: [program], dir }: Target): string | undefined {
  return program && findProgram(program, host.environment(), dir);
}

function notFound({ args: [program], dir }: Target): string {
  return `The program "${program}" is neither on the PATH nor an executable file in ${dir}. Install it, make it executable, or correct the HARNESS line.`;
}
