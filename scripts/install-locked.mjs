import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const QUIETLY = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];

/** Installs what a folder's lock file names, unless that is done. No package's script is run. */
export function installLocked(folder, ...flags) {
  const lock = readFileSync(join(folder, 'package-lock.json'), 'utf8');
  const stamp = join(folder, 'node_modules/.installed-lock');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === lock) return;

  console.error(`Installing in ${folder}…`);
  // Not `npm ci`, which refuses a lock file that leaves out some platform's optional binary, as these do.
  execFileSync('npm', ['install', '--no-save', ...QUIETLY, ...flags], {
    cwd: folder,
    stdio: ['ignore', 2, 2],
  });
  writeFileSync(stamp, lock);
}
