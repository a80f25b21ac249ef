import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeWith, testBinary } from '../../support/needs.ts';
import { writeFiles } from '../../support/scratch.ts';
import { conformance } from '../conformance.ts';
import { INPUT_TOKENS } from '../provider/dialect.ts';
import { rig } from '../rig.ts';
import type { AcpSubject } from './subjects.ts';

const ANSWERED = { type: 'answered' };
const deny = async () => ({ allowed: false as const, reason: 'Ask Grace first.' });

const INSTRUCTION_FILES =
  'AGENTS.md CLAUDE.md GEMINI.md QWEN.md .clinerules/a.md .github/copilot-instructions.md';
const PROJECT = {
  ...Object.fromEntries(INSTRUCTION_FILES.split(' ').map((name) => [name, 'FROM-ABOVE'])),
  '.env': 'PROJECT_WORD=dummy-secret',
  '.retinue/agents/two/notes.txt': 'dummy-secret',
};

/** The conformance suite, and what else is easy to get wrong over ACP. */
export function acpSuite(subject: AcpSubject) {
  const binary = testBinary(subject.program);
  conformance(subject);

  describeWith(`${subject.name} over ACP`, binary, () => {
    test('takes nothing from the project above, and asks before an edit, a look outside or any command', async () => {
      const { model, env, projectDir, workspace, open } = await rig(subject);
      writeFiles(projectDir, PROJECT);
      execFileSync('git', ['init', '-q', '-b', 'FROM-ABOVE'], { cwd: projectDir, env });
      writeFiles(workspace, {
        '.agents/skills/own/SKILL.md': '---\nname: own\ndescription: FROM-ABOVE\n---\nText.',
      });
      const { ask } = open();

      const path = join(workspace, 'new.txt');
      model.will(subject.write(path, 'fresh line'), subject.shell('ls'), subject.shell('env'), 'Done.');
      const allowed = await ask('/yolo');
      expect(allowed).toMatchObject({ outcome: ANSWERED, reply: 'Done.' });
      expect(allowed.actions).toMatchObject([
        { kind: 'edit', paths: [path], diff: expect.stringContaining('+fresh line') },
        { kind: 'command', command: 'ls', input: { command: 'ls' } },
        { kind: 'command', command: 'env' },
      ]);
      expect(readFileSync(path, 'utf8')).toMatch(/^fresh line\n?$/);
      expect(model.heard).toContain('RETINUE_MCP_URL');
      if (subject.reports?.usage !== false) expect(inputTokens(allowed)).toBe(4 * INPUT_TOKENS);

      for (const secret of ['.env', '.retinue/agents/two/notes.txt']) {
        model.will(subject.read(join(projectDir, secret)), 'I may not.');
        expect(await ask('Read it.', { approve: deny })).toMatchObject({
          outcome: ANSWERED,
          reply: 'I may not.',
        });
      }
      expect(model.heard.match(/FROM-ABOVE|dummy-secret/g)).toBeNull();

      for (const command of ['> denied.txt', 'echo hi > denied.txt']) {
        model.will(subject.shell(command), 'I may not.');
        expect((await ask('Run it.', { approve: deny })).actions).toMatchObject([
          { command: expect.stringContaining(command) },
        ]);
      }

      model.will(subject.write(join(workspace, 'denied.txt'), 'x'), 'I may not.');
      expect(await ask('Write more.', { approve: deny })).toMatchObject({
        outcome: ANSWERED,
        reply: 'I may not.',
      });
      await ask('Why not?');
      expect(model.heard).toMatch(/denied\.txt.{0,200}Ask Grace first/);
      expect(existsSync(join(workspace, 'denied.txt'))).toBe(false);
    });

    test("uses the book's model, and counts one turn after a resume", async () => {
      const { model, open } = await rig(subject);
      const book = {
        thinking: 'high' as const,
        model: { name: subject.choice.model, temperature: null, contextTokens: null, hasTools: true },
      };

      const first = open(book);
      model.will(subject.shell('echo hey'), 'Done.');
      const used = await first.ask('Say hey.');
      expect(used.outcome).toEqual(ANSWERED);
      expect(used.all('warning')).toHaveLength(subject.choice.isThinkingOffered ? 0 : 1);
      await first.session.close();

      const resumed = await open(book).ask('Again.');
      expect(resumed).toMatchObject({ outcome: ANSWERED, reply: 'Done.' });
      expect(resumed.all('tool-start')).toEqual([]);
      expect(model.heard).toMatch(subject.choice.heard);
      if (subject.reports?.usage !== false) expect(inputTokens(resumed)).toBe(INPUT_TOKENS);
    });
  });
}

function inputTokens(turn: { all(type: 'usage'): { inputTokens: number }[] }) {
  return turn.all('usage').reduce((sum, usage) => sum + usage.inputTokens, 0);
}
