// Libraries are bundled: that halves start-up time and keeps an installation small.
import { copyFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { build } from 'rolldown';

const WASM = 'photon_rs_bg.wasm';

/** Returns the files that went in, from `root` and with forward slashes. */
export async function bundleServer(root, dist) {
  const bundle = (input, codeSplitting) => ({
    cwd: root,
    input,
    platform: 'node',
    transform: { target: 'node20' },
    external: ['@photostructure/sqlite', 'pg-native'],
    preserveEntrySignatures: 'allow-extension',
    output: {
      dir: dist,
      chunkFileNames: 'chunks/[name]-[hash].js',
      // Names are kept for the stack traces in logs.
      minify: { mangle: false },
      comments: false,
      // One character beyond Latin-1 would have V8 keep a whole file at two bytes a character.
      charset: 'ascii',
      codeSplitting,
    },
  });

  // All that a start runs is in three files. Split by who shares what, it is in sixty, and takes a third longer.
  const groups = [
    groupOf('commands', join(root, 'src/cli/program.ts')),
    groupOf('library', join(root, 'src/index.ts')),
    groupOf('server', join(root, 'src/cli/foreground.ts')),
  ];
  const results = await build([
    bundle(
      { cli: 'src/cli/main.ts', index: 'src/index.ts' },
      { groups, includeDependenciesRecursively: false },
    ),
    bundle({ reaper: 'src/process/reaper.ts', extractor: 'src/documents/thread.ts' }),
    {
      ...bundle({ scaler: 'src/base/images/scale-thread.ts' }),
      transform: { target: 'node20', define: { __dirname: 'import.meta.dirname' } },
    },
    {
      ...bundle({ 'proxied-fetch': 'src/process/network/proxied-fetch.ts' }),
      // Node can preload only CommonJS.
      output: {
        dir: join(dist, 'inside'),
        format: 'cjs',
        entryFileNames: '[name].cjs',
        chunkFileNames: '[name].cjs',
        minify: true,
      },
    },
  ]);

  // The image library reads it from the folder that it runs in.
  copyFileSync(join(root, 'node_modules/@silvia-odwyer/photon-node', WASM), join(dist, WASM));

  const files = results.flatMap(({ output }) => output.flatMap(({ moduleIds }) => moduleIds ?? []));
  return files.map((file) => relative(root, file).replaceAll('\\', '/'));
}

/** A file and all that it imports other than lazily, less what an earlier group has taken. */
function groupOf(name, file) {
  let members;

  return {
    debugName: name,
    name(id, context) {
      if (!members) {
        members = new Set([file]);
        for (const member of members) {
          for (const imported of context.getModuleInfo(member)?.importedIds ?? []) members.add(imported);
        }
      }
      return members.has(id) ? name : null;
    },
  };
}
