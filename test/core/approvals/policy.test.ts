import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { judge } from '../../../src/core/approvals/policy.ts';
import { scratch } from '../../support/scratch.ts';

const policy = (changes = {}) => ({
  permissions: 'workspace',
  allowedTools: [],
  allowedCommands: [['npm', 'test'], ['git', 'status'], ['tail']],
  usesWeb: false,
  workspace: '/workspace',
  readable: [],
  writable: [],
  isSandboxed: false,
  ...changes,
});
const run = (command: string) => ({ kind: 'command', tool: 'shell', input: {}, command });
const edit = (path: string) => ({ kind: 'edit', tool: 'edit', input: {}, paths: [path], diff: '' });

test.each([
  ['read-only', false, ['deny', 'deny', 'deny']],
  ['read-only', true, ['deny', 'deny', 'deny']],
  ['ask', true, ['ask', 'ask', 'ask']],
  ['workspace', false, ['allow', 'ask', 'ask']],
  ['workspace', true, ['allow', 'ask', 'allow']],
  ['full', false, ['allow', 'allow', 'allow']],
])(
  'PERMISSIONS %s (sandboxed: %s) rules on an edit inside, one outside and a command',
  (permissions, isSandboxed, rulings) => {
    const actions = [edit('notes/a.md'), edit('/etc/passwd'), run('make')];
    expect(actions.map((action) => judge(action, policy({ permissions, isSandboxed })))).toEqual(rulings);
  },
);

test.each([
  'npm test',
  'npm  test -- --run "a b"',
  'git status && npm test 2>&1 | tail -n 5',
  'npm test\ngit status',
  'tail *.log',
  'cd projects/app && npm test',
  'cd /workspace/app; npm test',
])('ALLOW covers %j', (command) => expect(judge(run(command), policy())).toBe('allow'));

test.each([
  '',
  'npm',
  'npm testing',
  'cd .. && npm test',
  'cd /etc && npm test',
  'cd && npm test',
  'cd - && npm test',
  'cd ~ && npm test',
  'npm test; rm -r x',
  'npm test && rm -r x',
  'npm test & rm -r x',
  'npm test\nrm -r x',
  'npm test |& sh',
  'npm test $(rm -r x)',
  'npm test "`rm -r x`"',
  'npm test > ~/.profile',
  'npm test <(rm x)',
  'npm test # "\nrm -r x',
  'npm test "\nnpm test "; rm -r x',
  'NODE_OPTIONS=--require=./x npm test',
])('ALLOW does not cover %j', (command) => expect(judge(run(command), policy())).toBe('ask'));

test('a path that leads out of the workspace is not inside it', () => {
  const [workspace, outside] = [scratch(), scratch()];
  symlinkSync(outside, join(workspace, 'link'));
  symlinkSync(join(outside, 'missing'), join(workspace, 'dangling'));

  for (const path of ['link/a', 'dangling', 'link/../a', '../a', '~/a', `${workspace}-other/a`]) {
    expect(judge(edit(path), policy({ workspace })), path).toBe('ask');
  }
  expect(judge(edit(join(workspace, 'new/a')), policy({ workspace }))).toBe('allow');
});
