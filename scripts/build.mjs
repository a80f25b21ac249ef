// Builds dist/. Name parts to build only those: `node scripts/build.mjs server`.
import { execFileSync } from 'node:child_process';
import { appendFileSync, chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { licensesOf } from './licenses.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');

const parts = {
  async server() {
    for (const stale of ['chunks', '.cache']) rmSync(join(dist, stale), { recursive: true, force: true });

    const bundled = await (await import('./bundle-server.mjs')).bundleServer(root, dist);
    chmodSync(join(dist, 'cli.js'), 0o755);
    // PDF.js reads these as it needs them. Their licence is among them.
    cpSync(join(root, 'node_modules/pdfjs-dist/cmaps'), join(dist, 'cmaps'), { recursive: true });
    writeFileSync(join(dist, 'THIRD-PARTY-LICENSES.txt'), licensesOf(root, bundled));
  },

  async web() {
    const { build } = await import('vite');
    await build({ root: join(root, 'web'), logLevel: 'warn' });

    const ofStyles = licensesOf(root, [
      'node_modules/tailwindcss',
      'node_modules/@fontsource-variable/geist',
    ]);
    appendFileSync(join(dist, 'web/THIRD-PARTY-LICENSES.md'), `\n## Styles and font\n\n${ofStyles}`);
  },

  async types() {
    const compiler = join(root, 'node_modules/typescript/bin/tsc');
    rmSync(join(dist, 'types'), { recursive: true, force: true });
    execFileSync(process.execPath, [compiler, '-p', join(root, 'tsconfig.types.json')], { stdio: 'inherit' });
    keepReachableTypes(join(dist, 'types'));
  },
};

/** The compiler declares every file that the entry runs. A program needs only those that its types name. */
function keepReachableTypes(folder) {
  const reached = new Set([join(folder, 'index.d.ts')]);
  for (const file of reached) {
    for (const [, path] of readFileSync(file, 'utf8').matchAll(/(?:from |import\()['"](\..+?)\.ts['"]/g)) {
      reached.add(join(file, '..', `${path}.d.ts`));
    }
  }

  for (const name of readdirSync(folder, { recursive: true })) {
    const file = join(folder, name);
    if (name.endsWith('.d.ts') && !reached.has(file)) rmSync(file);
  }
}

const asked = process.argv.slice(2);
for (const name of asked.length > 0 ? asked : Object.keys(parts)) await parts[name]();
if (asked.length === 0) writeFileSync(join(dist, '.built'), '');
