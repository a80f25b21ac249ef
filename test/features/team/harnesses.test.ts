import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startProvider } from '../../harness/provider/server.ts';
import { mcpCall, type Subject } from '../../harness/rig.ts';
import { claude, codex } from '../../harness/subjects.ts';
import { describeWith, testBinary } from '../../support/needs.ts';
import { bareEnvironment, writeFiles } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { ask, books, turnsOf } from './cast.ts';

const BOTH = [claude, codex].map(({ program }) => testBinary(program)).find(({ isMet }) => !isMet);

/** A server with both real harnesses, each on a mock model of its own. */
async function bothHarnesses(caller: Subject, teammate: Subject) {
  const env = bareEnvironment();
  const setUp = async (subject: Subject) => {
    const model = await startProvider(subject.isSideCall ?? (({ tools }) => tools.length === 0));
    onTestFinished(model.close);
    symlinkSync(testBinary(subject.program).path, join(env.PATH, subject.program));
    Object.assign(env, subject.environment(model.url, env.HOME));
    return model;
  };
  const harnessOf = ({ name, model }: Subject) => `HARNESS ${name}${model ? `\nMODEL ${model}` : ''}`;

  const [boss, lawyer] = [await setUp(caller), await setUp(teammate)];
  const files = books({
    Boss: `TEAM Ask {Lawyer} about contracts.\n${harnessOf(caller)}`,
    Lawyer: `RULE Always cite clause 4711.\n${harnessOf(teammate)}`,
  });

  boss.will(...mcpCall(caller, 'retinue', 'team_chat_lawyer', { message: 'May we sign?' }), 'We may.');
  return { ...(await testServer({ files, env, maxParallel: 1 })), boss, lawyer };
}

describeWith('With the real harnesses', BOTH ?? { isMet: true, remedy: '' }, () => {
  test('Claude Code consults Codex, which answers under its own instructions', async () => {
    const { api, boss, lawyer } = await bothHarnesses(claude, codex);
    lawyer.will('Only with a notary.');

    expect(await ask(api)).toMatchObject({
      text: 'We may.',
      toolCalls: [{ name: 'team_chat_lawyer', state: 'done', result: { response: 'Only with a notary.' } }],
    });
    expect(lawyer.heard).toMatch(/Always cite clause 4711.*May we sign\?/);
    expect(boss.heard).toContain('Only with a notary.');
    expect(boss.heard).not.toContain('clause 4711');
    expect(await turnsOf(api, 'lawyer')).toMatchObject([{ harness: 'openai-codex', state: 'answered' }]);
  });

  test("Codex consults Claude Code, which reads the caller's project with no approval", async () => {
    const { api, boss, lawyer, workspace } = await bothHarnesses(codex, claude);
    writeFiles(workspace('boss'), { 'projects/deal/terms.txt': 'Payment in turnips' });
    const path = join(workspace('boss'), 'projects/deal/terms.txt');
    lawyer.will({ tool: 'Read', input: { file_path: path } }, 'Ask for money.');

    expect((await ask(api)).text).toBe('We may.');
    expect(lawyer.heard).toContain('Payment in turnips');
    expect(boss.heard).toContain('Ask for money.');
  });
});
