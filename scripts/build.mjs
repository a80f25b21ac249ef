// Builds dist/. Name parts to build only those: `node scripts/build.mjs server`.
import { execFileSync } from 'node:child_process';
import { appendFileSync, chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { licensesOf } from './licenses.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');

/** Zod re-exports its messages in fifty languages, which would be a fifth of all that a start parses. */
const englishOnly = {
  name: 'english-only',
  setup(build) {
    const filter = /zod[/\\]v4[/\\]locales[/\\]index\.js$/;
    build.onLoad({ filter }, () => ({ contents: "export { default as en } from './en.js';" }));
  },
};

const parts = {
  // Libraries are bundled: that halves start-up time and keeps an installation small.
  async server() {
    const { build } = await import('esbuild');
    for (const stale of ['chunks', '.cache']) rmSync(join(dist, stale), { recursive: true, force: true });

    const { metafile } = await build({
      absWorkingDir: root,
      entryPoints: {
        cli: 'src/cli/main.ts',
        index: 'src/index.ts',
        reaper: 'src/process/reaper.ts',
        extractor: 'src/knowledge/extractor-thread.ts',
      },
      outdir: dist,
      chunkNames: 'chunks/[name]-[hash]',
      bundle: true,
      splitting: true,
      format: 'esm',
      platform: 'node',
      target: 'node20',
      minifyWhitespace: true,
      minifySyntax: true,
      metafile: true,
      plugins: [englishOnly],
      external: ['@photostructure/sqlite', 'pg-native'],
      // Bundled CommonJS libraries still call `require` for Node's own modules.
      banner: {
        js: "import{createRequire as __require_from}from'node:module';const require=__require_from(import.meta.url);",
      },
    });
    chmodSync(join(dist, 'cli.js'), 0o755);
    writeFileSync(join(dist, 'THIRD-PARTY-LICENSES.txt'), licensesOf(root, Object.keys(metafile.inputs)));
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
