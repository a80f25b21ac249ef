import { resolve } from 'node:path';
import { paragraphs } from '../../base/text.ts';
import type { ProgramServer } from '../../book/definition.ts';
import type { Core } from '../../core/core.ts';
import type { Attempt } from '../../core/runner/ability.ts';
import { environmentOf } from '../../core/runner/session-spec.ts';
import { bookProgram } from '../../harness/book-program.ts';
import type { Child } from '../../process/child.ts';
import { confine } from '../../process/sandbox.ts';
import { ChildTransport } from './child-transport.ts';
import { causeOf, type Source, unavailable } from './source.ts';

const REMEDY = 'Check the USE MCP line.';

/** A `USE MCP` command, which runs in the agent's workspace and under the attempt's confinement. */
export function programSource(
  { config, supervisor, log }: Core,
  { agent, confinement }: Attempt,
  { name, command, args, dir }: ProgramServer,
): Source {
  const env = environmentOf(agent, config.environment());
  const program = bookProgram([command, ...args], resolve(config.projectDir, dir), env);
  if (!program) throw unavailable(name, `the program "${command}" was not found`, REMEDY);

  const launch = { command: program.command, args: program.args, cwd: agent.workspace, env };
  const widened = confinement && { ...confinement, readable: [...confinement.readable, ...program.files] };
  let child: Child | undefined;
  const spawn = (): Child => {
    child = supervisor.spawn(confine(launch, widened));
    return child;
  };
  let transport: ChildTransport | undefined;
  const open = (): ChildTransport => {
    transport = new ChildTransport(spawn, log);
    return transport;
  };

  return {
    name,
    key: JSON.stringify([launch, widened]),
    isProgram: true,
    ways: [{ open }, { open, isModern: true }],
    explain: async (error) =>
      transport?.problem
        ? unavailable(name, transport.problem, 'Ask it for less at a time.')
        : unavailable(name, causeOf(error), paragraphs(REMEDY, child?.stderrTail)),
    // It was given nothing that the harness is not.
    blank: (text) => text,
  };
}
