import type { McpServer } from '../book/definition.ts';
import type { Environment } from '../process/environment.ts';
import { installationOf } from '../process/installation.ts';
import type { Confinement } from '../process/sandbox.ts';
import { type BookProgram, bookProgram } from './book-program.ts';
import type { SessionSpec } from './contract.ts';

/** A `USE MCP` program. One that is not found is left as written, for the harness to report. */
export function mcpProgram(
  { command, args, dir }: Extract<McpServer, { kind: 'command' }>,
  env: Environment,
): BookProgram {
  return bookProgram([command, ...args], dir, env) ?? { command, args, files: [] };
}

/** The session's confinement, widened by its `USE MCP` programs and by the folder of a login. */
export function confinementOf(spec: SessionSpec, loginDir?: string): Confinement | null {
  if (!spec.confinement) return null;

  const { writable, readable, hidden } = spec.confinement;
  const programs = spec.mcpServers
    .filter((server) => server.kind === 'command')
    .map((server) => mcpProgram(server, spec.env))
    .flatMap(({ command, files }) => [...files, ...installationOf(command, spec.env, hidden)]);

  return {
    writable: loginDir ? [...writable, loginDir] : writable,
    readable: [...readable, ...programs],
    hidden,
  };
}
