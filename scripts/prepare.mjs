// npm runs this after it has installed a clone's dependencies, and before it packs the clone.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, realpathSync, unlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

const root = dirname(import.meta.dirname);
const { env } = process;
const isGlobal = env.npm_config_global === 'true' || env.npm_config_location === 'global';

// For a git URL, npm runs `npm install` in a temporary clone, and lets that inherit --global. So the clone gets no
// dependencies, and a link to it replaces the folder that the package is about to be unpacked into. This script runs
// twice: from that inner install, which npm marks with a variable, and again just before the unpacking.
if (!isGlobal || !basename(root).startsWith('git-clone')) await import('./build.mjs');
else if (!env._PACOTE_NO_PREPARE_) {
  install(root, '--include=dev');
  await import('./build.mjs');
  replaceLink();
}

function replaceLink() {
  const lib = process.platform === 'win32' ? '' : 'lib';
  const place = join(env.npm_config_global_prefix, lib, 'node_modules/retinue');
  if (!existsSync(place) || realpathSync(place) !== root) return;

  unlinkSync(place);
  for (const name of ['package.json', 'package-lock.json']) cpSync(join(root, name), join(place, name));
  install(place, '--omit=dev');
}

function install(cwd, which) {
  const flags = [
    '--global=false',
    '--location=project',
    `--prefix=${cwd}`,
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
  ];
  execFileSync(process.execPath, [env.npm_execpath, 'ci', which, ...flags], { cwd, stdio: ['ignore', 2, 2] });
}
