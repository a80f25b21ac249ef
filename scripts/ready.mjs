// Installs and builds whatever is missing or stale, so that a fresh clone needs no other step.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

function changedAt(path) {
  const entry = statSync(join(root, path), { throwIfNoEntry: false });
  if (!entry?.isDirectory()) return entry?.mtimeMs ?? 0;
  return Math.max(entry.mtimeMs, ...readdirSync(join(root, path)).map((name) => changedAt(join(path, name))));
}

function run(doing, command, args) {
  console.error(`${doing}…`);
  const shell = process.platform === 'win32' && command === 'npm';
  const { status } = spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2], shell });
  if (status === 0) return;

  console.error(`${doing} failed. Mend the error above and run the command again.`);
  process.exit(1);
}

// An installed package has no source, and is ready as it is.
if (existsSync(join(root, 'src'))) {
  // On any other, npm leaves out the bundler's native part without a word.
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (!(major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19))) {
    console.error(`Retinue cannot be built with Node ${process.versions.node}. Install Node 22.12 or newer.`);
    process.exit(1);
  }

  if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
    run('Installing dependencies', 'npm', [
      'ci',
      '--include=dev',
      '--ignore-scripts',
      '--no-audit',
      '--no-fund',
    ]);
  }

  const sources = ['src', 'web', 'scripts', 'package-lock.json'];
  if (changedAt('dist/.built') < Math.max(...sources.map(changedAt))) {
    run('Building', process.execPath, ['scripts/build.mjs']);
  }
}
