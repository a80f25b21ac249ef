import { chmodSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keepCopies } from '../../../src/features/knowledge/copy-folder.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';

const UPGRADED_AT = Date.parse('2026-06-01');

test('the copies of format 1 go, though they are on no list, and what the agent made stays', async () => {
  const names = ['old/prices.pdf', '.git/object', 'later.md'];
  const workspace = scratch(Object.fromEntries(names.map((name) => [`knowledge/${name}`, 'Text'])));
  for (const name of names) {
    const path = join(workspace, 'knowledge', name);
    chmodSync(path, 0o444);
    utimesSync(path, 0, new Date(UPGRADED_AT + (name === 'later.md' ? 1000 : -1000)));
  }

  await keepCopies(workspace, new Map(), UPGRADED_AT);
  expect(readdirSync(join(workspace, 'knowledge'))).toEqual(['.git', 'later.md']);
});

test("the agent's file stays in the place of one that could not be copied", async () => {
  const workspace = scratch();
  const copies = new Map([['big.csv', { indexedAt: 1, read: async () => null }]]);

  await keepCopies(workspace, copies, UPGRADED_AT);
  writeFiles(workspace, { 'knowledge/big.csv': 'Trimmed' });
  await keepCopies(workspace, copies, UPGRADED_AT);
  expect(readdirSync(join(workspace, 'knowledge'))).toEqual(['big.csv']);
});
