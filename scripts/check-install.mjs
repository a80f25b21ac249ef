// Installs Retinue as a user would, outside the checkout and with no compiler, and then uses it.
// Name a source to check only that one: `node scripts/check-install.mjs tarball`. Git sees only what is committed.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { checkContents } from './check-install/contents.mjs';
import { checkLibrary } from './check-install/library.mjs';
import { checkServer } from './check-install/server.mjs';

const root = join(import.meta.dirname, '..');
const scratch = mkdtempSync(join(tmpdir(), 'retinue-install-'));
const PATH = pathWithoutCompiler();

const sources = {
  tarball() {
    execFileSync(process.execPath, [join(root, 'scripts/ready.mjs')], { stdio: 'inherit' });
    return join(scratch, npm(root, 'pack', '--ignore-scripts', '--pack-destination', scratch));
  },
  git: () => `git+${pathToFileURL(root)}`,
};

function pathWithoutCompiler() {
  const bin = join(scratch, 'bin');
  mkdirSync(bin);
  symlinkSync(process.execPath, join(bin, 'node'));

  const folders = process.env.PATH.split(delimiter);
  for (const name of ['npm', 'git', 'sh', 'env', 'basename', 'sed', 'uname']) {
    const path = folders.map((folder) => join(folder, name)).find(existsSync);
    assert(path, `${name} is not on the PATH.`);
    symlinkSync(path, join(bin, name));
  }
  return bin;
}

/** Unlike the product, npm keeps the user's settings: they name the registry. */
function npm(cwd, ...args) {
  const flags = ['--no-audit', '--no-fund', '--prefer-offline', '--loglevel=error'];
  const options = { cwd, env: { ...process.env, PATH }, encoding: 'utf8' };
  return execFileSync('npm', [...args, ...flags], options).trim();
}

async function check(name) {
  assert(Object.hasOwn(sources, name), `There is no source "${name}". Name tarball or git.`);
  const [folder, home] = [join(scratch, name), join(scratch, `${name}-home`)];
  for (const path of [folder, home]) mkdirSync(path);

  const install = (spec) => npm(folder, 'install', '--prefix', '.', spec);
  const place = { root, folder, install, env: { HOME: home, PATH } };
  const steps = {
    'installs with no compiler': () => install(sources[name]()),
    'holds what it should, and no more': checkContents,
    'serves the web app, and answers a chat from a PDF': checkServer,
    'is a library with types': checkLibrary,
  };

  for (const [claim, step] of Object.entries(steps)) {
    await step(place);
    console.log(`ok  from ${name}, on Node ${process.versions.node}: ${claim}`);
  }
}

try {
  const asked = process.argv.slice(2);
  for (const name of asked.length > 0 ? asked : Object.keys(sources)) await check(name);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
