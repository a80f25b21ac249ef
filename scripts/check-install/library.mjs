import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const PROGRAM = `
import assert from 'node:assert/strict';
import { compileBook, parseBook, type Server, ServerProcess, startServer } from 'retinue';

const book = 'Pilot\\n\\nGOAL Bring ships in.\\n';
assert.equal(parseBook(book).commitments[0]?.keyword, 'GOAL');
assert.deepEqual(compileBook(book).diagnostics, []);

// @ts-expect-error Types that had decayed into any would let this pass.
void (() => startServer({ port: 'eighty' }));

const server: Server = await startServer({ port: 0 });
assert.equal((await fetch(server.url + '/ok')).status, 200);
await server.stop();

const source = "require('node:http').createServer((_, response) => response.end()).listen(...process.argv.slice(1))";
const child = new ServerProcess({
  launch: ({ host, port }) => ({ command: process.execPath, args: ['-e', source, String(port), host] }),
});
assert.equal((await fetch(await child.start())).status, 200);
await child.stop();
`;

const compilerOptions = {
  module: 'NodeNext',
  target: 'ES2022',
  lib: ['ES2022'],
  types: ['node'],
  strict: true,
  skipLibCheck: false,
};

/** Compiles a program against the shipped types, with no others but Node's, and runs it. */
export function checkLibrary({ root, folder, env, install }) {
  const { devDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  install(`@types/node@${devDependencies['@types/node']}`);
  writeFileSync(join(folder, 'program.mts'), PROGRAM);
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions, files: ['program.mts'] }));

  const options = { cwd: folder, env, stdio: 'inherit', timeout: 180_000 };
  execFileSync(process.execPath, [join(root, 'node_modules/typescript/bin/tsc'), '-p', '.'], options);
  execFileSync(process.execPath, ['program.mjs'], options);
}
