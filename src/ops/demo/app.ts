import { execFile } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { packagePath } from '../../base/package.ts';

/** Makes the repository that the demo's Night Fixer works on, unless an earlier start has. */
export async function makeApp(dir: string, PATH: string): Promise<void> {
  if (existsSync(join(dir, '.git/refs/heads/main'))) return;

  cpSync(packagePath('templates/demo-app'), dir, { recursive: true });

  const git = (...args: string[]): Promise<unknown> =>
    promisify(execFile)('git', args, { cwd: dir, env: { PATH, GIT_CONFIG_NOSYSTEM: '1' } });
  await git('init', '--initial-branch=main');
  await git('add', '.');
  await git(
    '-c',
    'user.name=Demo',
    '-c',
    'user.email=demo@retinue.invalid',
    'commit',
    '--allow-empty',
    '-m',
    'Add a cart',
  );
}
