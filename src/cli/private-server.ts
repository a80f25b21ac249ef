import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Fault } from '../base/errors.ts';
import { packagePath } from '../base/package.ts';
import { newSecret } from '../core/people/credentials.ts';
import { ServerFault } from '../process/server-process/fault.ts';
import { ServerProcess } from '../process/server-process/server-process.ts';
import { resolveConfig } from '../server/config.ts';
import { readServerFile } from '../server/server-file.ts';
import { withLoanLock } from './loan.ts';

/** Lends the work a server of its own, in a child process that ends with it, however it ends. */
export async function withPrivateServer<Result>(
  dir: string,
  work: (url: string, key: string) => Promise<Result>,
): Promise<Result> {
  const { projectDir, dataDir, demo, verbose } = resolveConfig({ dir, options: {}, env: process.env });
  if (!demo && !existsSync(join(projectDir, 'agents')) && !existsSync(dataDir)) {
    const remedy =
      basename(projectDir) === 'agents' ? 'Run this in the folder above' : 'Make it one with "retinue init"';
    const message = `${projectDir} has no agents/ folder, so it is no Retinue project. ${remedy}, or name yours with --dir.`;
    throw new Fault('not-found', 'no_project', message);
  }

  const key = newSecret();
  const server = new ServerProcess({
    name: 'The private server',
    dir,
    // It is Retinue itself, and needs the keys and settings that `start` would have.
    env: { ...process.env, RETINUE_ADMIN_KEY: key },
    debug: verbose,
    launch: ({ host, port }) => ({
      command: process.execPath,
      args: [packagePath('dist', 'cli.js'), 'private-server', '--host', host, '--port', String(port)],
    }),
  });

  let mayBeLent = false;
  try {
    const url = await server.start().catch(inItsOwnWords);
    // On PostgreSQL it writes no such file, and other commands start servers of their own.
    mayBeLent = readServerFile(dataDir)?.isPrivate ?? false;
    return await work(url, key);
  } finally {
    try {
      if (mayBeLent) await withLoanLock(dir, () => server.stop());
    } finally {
      await server.stop();
    }
  }
}

/** It reports the code of its fault, and then the message. */
function inItsOwnWords(error: unknown): never {
  if (!(error instanceof ServerFault && error.startupError)) throw error;

  const [code = error.code, ...words] = error.startupError.split(' ');
  throw new Fault('unavailable', code, words.join(' '), { cause: error });
}
