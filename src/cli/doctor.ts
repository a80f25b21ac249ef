import type { Command } from 'commander';
import type { Finding, Page } from '../api.ts';
import { Fault, messageOf } from '../base/errors.ts';
import { findServer, withServer } from './client.ts';
import { addCommand, addServerOptions, type ProjectOptions, typedOptions } from './command.ts';
import { say } from './terminal.ts';

const STYLES = { ok: 'green', warning: 'yellow', failed: 'red' } as const;

interface Trial {
  agent: string;
  address: string;
  ok: boolean;
  error: string | null;
}

export function addDoctor(program: Command): void {
  const command = addCommand(
    program,
    'doctor',
    'say which harnesses, logins, sandbox and database work, and how to mend the rest',
    ['retinue doctor', 'retinue doctor --harness openai-codex --sandbox on', 'retinue doctor --notify'],
  ).option('--notify', 'also send a trial notification to every NOTIFY address');

  addServerOptions(command, ['harness', 'model', 'database', 'sandbox']).action(
    async ({ dir, notify }: ProjectOptions & { notify?: boolean }) => {
      const { dir: _dir, notify: _notify, ...flags } = typedOptions(command);

      const findings = [...(await examine(dir, flags)), ...(notify ? await tryNotifications(dir) : [])];
      for (const found of findings) show(found);
      if (findings.some(({ status }) => status === 'failed')) process.exitCode = 1;
    },
  );
}

/** A running server answers for itself, since a service's PATH and flags are seldom those of this terminal. */
async function examine(dir: string, flags: Record<string, unknown>): Promise<Finding[]> {
  const server = Object.keys(flags).length === 0 ? await findServer(dir) : undefined;
  // Another command's own server may stop at any moment.
  if (server && !server.isPrivate) {
    try {
      const { items } = await server.get<Page<Finding>>('/api/v1/doctor');
      return [
        { name: 'Server', status: 'ok', message: `It runs at ${server.url}, and found what follows.` },
        ...items,
      ];
    } catch (error) {
      return [
        { name: 'Server', status: 'failed', message: messageOf(error) },
        ...(await examineAlone(dir, flags)),
      ];
    }
  }
  return examineAlone(dir, flags);
}

async function examineAlone(dir: string, options: Record<string, unknown>): Promise<Finding[]> {
  const { resolveConfig } = await import('../server/config.ts');
  const { withHarnesses } = await import('../ops/doctor/alone.ts');
  const { diagnose } = await import('../ops/doctor/doctor.ts');

  const config = resolveConfig({ dir, options: { ...options, demo: false }, env: process.env });
  return withHarnesses(config, (harnesses) => diagnose(config, harnesses));
}

async function tryNotifications(dir: string): Promise<Finding[]> {
  const name = 'Notify';
  try {
    const { items } = await withServer(dir, (client) =>
      client.post<{ items: Trial[] }>('/api/v1/notifications/trial'),
    );
    if (items.length === 0) {
      return [{ name, status: 'warning', message: 'No book has a NOTIFY line, so nothing was sent.' }];
    }

    return items.map(({ agent, address, ok, error }) =>
      ok
        ? { name, status: 'ok', message: `${agent}: a trial went to ${address}.` }
        : { name, status: 'failed', message: `${agent}: a trial did not reach ${address}. ${error}` },
    );
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    return [{ name, status: 'failed', message: error.message }];
  }
}

function show({ name, status, message }: Finding): void {
  say(`${status.padEnd(7)}  ${name}`, STYLES[status]);

  const indent = ' '.repeat(9);
  const width = Math.max((process.stdout.columns ?? Number.MAX_SAFE_INTEGER) - indent.length, 40);
  for (const line of message.split('\n')) for (const piece of wrap(line, width)) say(indent + piece);
}

/** Breaks at spaces, but never inside quotes, which hold what is to be typed. */
function wrap(line: string, width: number): string[] {
  const rows: string[] = [];
  for (const word of line.match(/(?:"[^"]*"|\S)+/g) ?? []) {
    const joined = `${rows.at(-1)} ${word}`;
    if (rows.length > 0 && joined.length <= width) rows[rows.length - 1] = joined;
    else rows.push(word);
  }
  return rows;
}
