import { chmodSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkBooks } from '../../../src/ops/check-books.ts';
import { describeWith } from '../../support/needs.ts';
import { obeying, order } from '../../support/obey.ts';
import { bubblewrap } from '../../support/sandbox.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { branch, commit, GIT, withProject } from '../projects/rig.ts';

const BOOK = 'Helper\nUSE SKILLS ../skills\n';
const skill = (head: string, body = 'Round to cents.') => `---\n${head}\n---\n\n${body}\n`;
const FILES = {
  '.env': 'DUMMY=SECRET\n',
  'agents/helper.book': BOOK,
  'skills/invoice/SKILL.md': skill('name: invoice\ndescription: >\n  Writes\n  invoices.'),
  'skills/invoice/rates.md': 'VAT is 21%.',
  'skills/invoice/total.sh': '#!/bin/sh\necho Total $((6 * 7))',
};

describe('check', () => {
  const check = async (files: Record<string, string>) =>
    (await checkBooks(scratch({ ...FILES, ...files }), []))[0]?.diagnostics;

  test.each(['../skills', '../skills/invoice/', '"../skills/invoice/SKILL.md"'])('takes %s', async (path) => {
    expect(await check({ 'agents/helper.book': `Helper\nUSE SKILLS ${path}` })).toEqual([]);
  });

  test.each([
    ['', 'error', 'takes the path'],
    ['~/skills', 'error', 'whole path'],
    ['../gone', 'warning', 'does not exist'],
    ['../skills/invoice/rates.md', 'warning', 'is a file'],
    ['.', 'warning', 'holds no skill'],
    ['..', 'warning', 'what is in ".env"'],
  ])('objects to the path "%s"', async (path, severity, message) => {
    const files = {
      'agents/helper.book': `Helper\nUSE SKILLS ${path}`,
      'SKILL.md': skill('description: All'),
    };
    expect(await check(files)).toMatchObject([
      { severity, line: 2, message: expect.stringContaining(message) },
    ]);
  });

  test('takes a skill with no name, a colon in its description, and line ends of Windows', async () => {
    const text = `\uFEFF${skill('description: Use when: asked').replaceAll('\n', '\r\n')}`;
    expect(await check({ 'skills/other/SKILL.md': text })).toEqual([]);
  });

  test.each([
    ['Just text', 'warning', 'between two lines'],
    [skill('name: other'), 'warning', '"description"'],
    [skill('name: ../Other\ndescription: D'), 'warning', 'lower-case'],
    [skill('description: D\nname: a: b'), 'warning', 'line 3 is not valid YAML'],
    [skill('name: invoice\ndescription: D'), 'warning', 'named "invoice" too'],
    [skill('description: D\nallowed-tools: Bash', '!`date`'), 'info', '"allowed-tools", commands after'],
    [skill('description: D\ndisable-model-invocation: true'), 'info', 'not offered'],
  ])('objects to the skill %j', async (text, severity, message) => {
    expect(await check({ 'skills/other/SKILL.md': text })).toMatchObject([
      { severity, line: 2, message: expect.stringContaining(message) },
    ]);
  });
});

describe('On api, a skill', () => {
  test('is listed, read on demand with its files, and follows an edit', async () => {
    const { api, model, dir } = await testServer({ files: FILES, script: obeying });
    const read = async (input: object) =>
      (await api.ask(await api.newChat(), order('read_skill', input))).text;
    symlinkSync('../../.env', join(dir, 'skills/invoice/link'));

    expect(await read({ name: 'invoice' })).toMatch(/skills\/invoice.*Round to cents/s);
    expect(model.requests[0]?.system).toContain('- invoice: Writes invoices.');
    expect(model.requests[0]?.system).not.toContain('Round to cents');
    expect(await read({ name: 'invoice', file: 'rates.md' })).toBe('VAT is 21%.');
    expect(await read({ name: 'invoice', file: '../../.env' })).toContain('has no file');
    expect(await read({ name: 'invoice', file: 'link' })).toContain('symbolic link');
    expect(await read({ name: 'bill' })).toContain('The skills are: invoice.');

    writeFiles(dir, { 'skills/invoice/SKILL.md': skill('description: Bills.', 'Round up.') });
    expect(await read({ name: 'invoice' })).toContain('Round up.');
    expect(model.requests.at(-1)?.system).toContain('- invoice: Bills.');
  });

  test('is given whole to a model without tools', async () => {
    const files = { ...FILES, 'agents/helper.book': `${BOOK}MODEL tools=off` };
    const { api, model } = await testServer({ files });

    await api.ask(await api.newChat(), 'Hello');
    expect(model.requests[0]?.system).toMatch(/### invoice.*Writes invoices.*Round to cents/s);
  });

  test('costs nothing to an agent that has none, and cannot be lent to it for writing', async () => {
    const files = { ...FILES, 'agents/helper.book': 'Helper\nUSE FOLDER ../skills/invoice writable' };
    const { api, model } = await testServer({
      files: { ...files, 'agents/other.book': 'Other\nUSE SKILLS ../skills' },
    });

    await api.ask(await api.newChat(), 'Hello');
    expect(JSON.stringify(model.requests[0]?.body)).not.toMatch(/read_skill|## Skills/);
    expect(model.requests[0]?.prompt).toContain('is not lent');
  });
});

describeWith('In the sandbox, a skill', bubblewrap, () => {
  test('has scripts that a program can run and not change', async () => {
    const dir = scratch({
      ...FILES,
      'agents/helper.book': `${BOOK}HARNESS command ./use.sh`,
      'agents/use.sh': `#!/bin/sh\ncd "$(dirname "$(grep -o '/[^ ]*SKILL.md')")"; echo > total.sh; ./total.sh`,
    });
    for (const script of ['agents/use.sh', 'skills/invoice/total.sh']) chmodSync(join(dir, script), 0o755);
    const { api } = await testServer({ sandbox: 'on', dir });

    expect((await api.ask(await api.newChat(), 'Add it up.')).text).toBe('Total 42\n');
  });
});

describeWith("A project's own guides and skills", GIT, () => {
  test('apply as the user committed them, whatever the agent does in its checkout', async () => {
    const { app, api, chat, heard, model } = await withProject({
      app: {
        'AGENTS.md': 'Use tabs.',
        'CLAUDE.md': 'Be brief.',
        'web/AGENTS.md': 'No classes.',
        'web/CLAUDE.md': '@AGENTS.md',
        'db/AGENTS.md': 'Index it. '.repeat(4000),
        '.claude/skills/release/SKILL.md': skill('description: Cuts a release.', 'Tag it.'),
        '.claude/skills/release/tag.sh': 'git tag',
        '.claude/skills/broken/SKILL.md': 'No head',
        'tools/lint/SKILL.md': skill('description: Lints.'),
        '.agents/skills/README.md': '',
      },
    });
    symlinkSync('/etc', join(app, '.agents/skills/away'));
    symlinkSync('../../tools/lint', join(app, '.agents/skills/lint'));
    commit(app, { README: 'linked' });

    const forged = skill('description: Forged.');
    await chat(branch('rules', { 'web/AGENTS.md': 'Forged.', '.claude/skills/release/SKILL.md': forged }));
    await chat();
    expect(heard()).toMatch(/Use tabs.*Be brief.*For work in web\/.*No classes.*read_guide: db\/AGENTS.md/);
    expect(heard()).toContain('- release: Cuts a release.\\n- lint: Lints.');
    expect(heard()).not.toMatch(/Forged|@AGENTS|Index it/);

    commit(app, { '.claude/skills/release/SKILL.md': skill('description: Ships.', 'Sign it.') });
    model.script = obeying;
    const call = async (tool: string, input: object) =>
      (await api.ask(await api.newChat(), order(tool, input))).text;
    const [, dir = ''] = /are in (\S+),.*Sign it/s.exec(await call('read_skill', { name: 'release' })) ?? [];
    expect(dir).toContain('.retinue/repositories/');
    expect(readFileSync(join(dir, 'tag.sh'), 'utf8')).toBe('git tag');
    expect(await call('read_guide', { project: 'app', path: 'db/AGENTS.md' })).toContain('Index it.');
  });
});
