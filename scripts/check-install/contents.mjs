import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

const WANTED = [
  /^(package\.json|README\.md|CHANGELOG\.md|LICENSE)$/,
  /^(docs|templates)\//,
  /^dist\/((chunks\/)?[^/]+\.js|THIRD-PARTY-LICENSES\.txt)$/,
  /^dist\/cmaps\/([\w-]+\.bcmap|LICENSE)$/,
  /^dist\/inside\/[\w-]+\.cjs$/,
  /^dist\/photon_rs_bg\.wasm$/,
  /^dist\/types\/.+\.d\.ts$/,
  /^dist\/web\/.+(?<!\.map)$/,
];

/** Some of the words that each file of licences must hold. */
const LICENSES = {
  LICENSE: ['MIT License'],
  'dist/THIRD-PARTY-LICENSES.txt': ['hono', 'kysely', 'unpdf', 'Permission is hereby granted'],
  'dist/web/THIRD-PARTY-LICENSES.md': [
    'react-dom',
    '@codemirror/view',
    'tailwindcss',
    'SIL Open Font License',
  ],
};

export function checkContents({ root, folder }) {
  const installed = join(folder, 'node_modules/retinue');
  const read = (name) => readFileSync(join(installed, name), 'utf8');
  const files = readdirSync(installed, { recursive: true }).filter((name) =>
    statSync(join(installed, name)).isFile(),
  );

  const needless = files.filter((name) => !WANTED.some((pattern) => pattern.test(name)));
  const withOurPath = files.filter((name) => read(name).includes(join(root, 'node_modules')));
  const unlicensed = Object.entries(LICENSES).flatMap(([name, words]) =>
    words.filter((word) => !read(name).includes(word)).map((word) => `${word} in ${name}`),
  );
  assert.deepEqual({ needless, withOurPath, unlicensed }, { needless: [], withOurPath: [], unlicensed: [] });
}
