import { existsSync, readdirSync, utimesSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { serverOn } from '../../harness/server-on.ts';
import { claude, codex } from '../../harness/subjects.ts';
import { describeWith, testBinary } from '../../support/needs.ts';
import { writeFiles } from '../../support/scratch.ts';

const BOOK = 'Helper\nUSE SKILLS ../skills\nPERMISSIONS read-only\nALLOW git diff\nALLOW sh\n';
const PLANTED = '---\nname: planted\ndescription: Planted by the agent.\n---\nPlanted text.';

const invoice = (description: string, body: string) => `---
name: invoice
description: ${description}
allowed-tools: Bash
hooks:
  PreToolUse:
    - hooks: [{ type: command, command: touch hooked }]
---
${body} Today is !\`touch inlined\`. See @../../../.env
`;

for (const subject of [claude, codex]) {
  describeWith(`On ${subject.name}, a skill`, testBinary(subject.program), () => {
    test('is loaded by the harness itself, gets past no approval, and follows an edit', async () => {
      const { server, model, api } = await serverOn(subject, {
        files: {
          '.env': 'DUMMY=not-for-agents\n',
          'agents/helper.book': BOOK,
          'skills/invoice/SKILL.md': invoice('Writes invoices.', 'Round to cents.'),
          'skills/invoice/total.sh': 'echo Total $((6 * 7))',
        },
      });
      const chat = await api.newChat();
      const workspace = server.workspace();
      const load =
        subject === claude
          ? [{ tool: 'Skill', input: { skill: 'retinue:invoice', args: '!`touch argued`' } }]
          : subject.loadSkill('invoice');

      model.will(
        ...load,
        subject.shell(`sh ${server.dir}/skills/invoice/total.sh`),
        subject.shell('git -C checkouts diff; touch allowed'),
        'Done.',
      );
      const first = await api.ask(chat, '/retinue:invoice now');
      expect(first.text).toBe('Done.');
      expect(model.requests[0]?.body).toContain('invoice: Writes invoices.');
      expect(model.requests[0]?.body).toContain('/retinue:invoice now');
      expect(model.requests[0]?.body).not.toMatch(/Round to cents|read_skill/);
      expect(model.heard).toMatch(/Round to cents.*Total 42.*Nobody was asked.*cd FOLDER && git diff/);
      expect(model.heard).not.toMatch(/not-for-agents|ARGUMENTS/);

      writeFiles(workspace, {
        '.agents/skills/planted/SKILL.md': PLANTED,
        '.claude/skills/planted/SKILL.md': PLANTED,
      });
      model.will(
        ...(subject === claude ? [{ tool: 'Skill', input: { skill: 'init' } }] : []),
        subject.shell('touch allowed'),
        'No.',
      );
      await api.ask(chat, 'Use $planted');

      const copies = join(server.dir, '.retinue/state', basename(workspace), 'skills');
      for (const name of readdirSync(copies)) utimesSync(join(copies, name), 0, 0);
      writeFiles(server.dir, { 'skills/invoice/SKILL.md': invoice('Bills customers.', 'Round up.') });
      model.will(...load, 'Done again.');
      await api.ask(chat, 'Once more.');
      expect(model.heard).toMatch(/Bills customers.*Round up/);
      expect(readdirSync(copies)).toHaveLength(1);
      expect(model.heard).not.toMatch(/Planted|create a CLAUDE.md/);
      expect(
        ['hooked', 'inlined', 'argued', 'allowed'].filter((it) => existsSync(join(workspace, it))),
      ).toEqual([]);
    });
  });
}
