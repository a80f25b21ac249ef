import { spawnSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeConfined } from '../../src/base/confined-path.ts';
import { scratch } from '../support/scratch.ts';

const SOURCE = new URL('../../src/', import.meta.url).href;
const OLD = `A=${'x'.repeat(40_000)}\n`;

/** Runs `code` in a process that the system stops from writing past a few kilobytes, as a full disk would. */
function withNoRoom(dir: string, module: string, code: string): string {
  const program = `
    import * as it from '${SOURCE}${module}';
    process.on('SIGXFSZ', () => {});
    const [dir, long] = [process.argv[1], 'y'.repeat(50_000)];
    try { await ${code}; } catch (error) { console.log(error.message); }`;
  const node = [process.execPath, '--import', 'tsx', '--input-type=module', '-e', program, dir];
  const { stdout, stderr } = spawnSync('/bin/sh', ['-c', 'ulimit -f 16; exec "$@"', 'sh', ...node], {
    env: { HOME: scratch(), TSX_DISABLE_CACHE: '1' },
    encoding: 'utf8',
  });
  return stdout + stderr;
}

test.each([
  ['MEMORY.md', 'base/confined-path.ts', "it.writeConfined(dir, 'MEMORY.md', long)"],
  ['.env', 'ops/connect/env-edit.ts', "it.saveVariables(dir + '/.env', { KEY: 'new' })"],
  ['messages/finished/a.book', 'features/folders/files.ts', "it.shelve(dir, 'finished', 'a.book', long)"],
])('%s stays whole, with nothing left beside it, when there is no room to write it', (path, module, code) => {
  const dir = scratch({ [path]: OLD });

  expect(withNoRoom(dir, module, code)).toContain('EFBIG');
  expect(readFileSync(join(dir, path), 'utf8')).toBe(OLD);
  expect(readdirSync(join(dir, path, '..'))).toHaveLength(1);
});

test.each([0o755, 0o600, 0o666])('a replaced file keeps the mode %i', async (mode) => {
  const dir = scratch({ script: 'old' });
  chmodSync(join(dir, 'script'), mode);
  await writeConfined(dir, 'script', 'new');

  expect(statSync(join(dir, 'script')).mode & 0o777).toBe(mode);
  expect(readFileSync(join(dir, 'script'), 'utf8')).toBe('new');
});
