import { paragraphs } from '../base/text.ts';
import { describeExit } from '../process/child.ts';
import { confine } from '../process/sandbox.ts';
import { bookProgram } from './book-program.ts';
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
      return bookProgram(target.args, target.dir, host.environment())
        ? { usable: true, billing: 'unknown', confinable: true }
        : unusable('not-installed', notFound(target));
    },

    open: (spec) => ({ isWarm: false, run: (request) => run(host, spec, request), close: async () => {} }),
  };
}

async function run(host: Host, spec: SessionSpec, request: TurnRequest): Promise<Outcome> {
  const program = bookProgram(spec.args, spec.dir, host.environment());
  if (!program) return failed('not-installed', notFound(spec));

  const { command, args, files } = program;
  const launch = { command, args, cwd: spec.workspace, env: { ...spec.env, ...request.env } };
  const confinement = spec.confinement && {
    ...spec.confinement,
    readable: [...spec.confinement.readable, ...files],
  };
  const child = host.supervisor.spawn(confine(launch, confinement));
  const stop = (): void => void child.stop();
  request.signal.addEventListener('abort', stop);

  child.stdout.on('data', (text: string) => request.emit({ type: 'text', text }));
  child.stdin.end(
    JSON.stringify({
      version: 1,
      instructions: paragraphs(spec.instructions, request.context),
      messages: [...request.history, { role: 'user', text: request.text, files: request.files }],
    }),
  );

  const exit = await child.ended;
  request.signal.removeEventListener('abort', stop);

  if (request.signal.aborted) return { type: 'aborted' };
  if (exit.code === 0) return { type: 'answered' };
  return failed('crash', paragraphs(`The program ${spec.args[0]} ${describeExit(exit)}.`, child.stderrTail));
}

function notFound({ args: [program], dir }: Target): string {
  return `The program "${program}" is neither on the PATH nor an executable file in ${dir}. Install it, make it executable, or correct the HARNESS line.`;
}
