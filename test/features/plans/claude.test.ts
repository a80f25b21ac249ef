import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { HOUR_MS } from '../../../src/base/clock.ts';
import { startProvider } from '../../harness/provider/server.ts';
import { mcpCall } from '../../harness/rig.ts';
import { claude } from '../../harness/subjects.ts';
import { describeWith, testBinary } from '../../support/needs.ts';
import { bareEnvironment } from '../../support/scratch.ts';
import { helperWith, planRig } from './rig.ts';

describeWith('Claude Code', testBinary(claude.program), () => {
  test('sets a plan through the tool, and answers its wake-up in the goal chat, at a cost', async () => {
    const model = await startProvider();
    onTestFinished(model.close);
    const { PATH, HOME } = bareEnvironment();
    symlinkSync(testBinary(claude.program).path, join(PATH, claude.program));

    const { api, clock, recorded, goalChat } = await planRig({
      files: helperWith('BUDGET $5 per day'),
      harness: claude.name,
      model: 'default',
      env: { PATH, ...claude.environment(model.url, HOME) },
    });

    const plan = { message: 'Check the build.', cronExpression: '0 9 * * 1-5' };
    model.will(...mcpCall(claude, 'retinue', 'plan_set', plan), 'I will.');
    const { toolCalls } = await api.ask(await api.newChat(), 'Check the build every weekday at nine.');
    expect(toolCalls).toMatchObject([{ name: 'plan_set', state: 'done', result: { plan } }]);

    model.will('The build is green.');
    clock.advance(HOUR_MS);
    await recorded(toolCalls[0].result.plan.id, 'answered');
    expect(await api.messages(await goalChat())).toMatchObject([
      { role: 'user', text: 'Check the build.' },
      { role: 'agent', text: 'The build is green.' },
    ]);

    const [budget] = (await api.get('agents/helper/budgets')).items;
    expect(budget).toMatchObject({ unit: 'dollars', warning: null });
    expect(budget.spent).toBeGreaterThan(0);
  });
});
