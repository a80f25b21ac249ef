import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DAY_MS } from '../../../src/base/clock.ts';
import { startProvider } from '../../harness/provider/server.ts';
import { mcpCall, type Subject } from '../../harness/rig.ts';
import { claude, codex } from '../../harness/subjects.ts';
import { spawnServer } from '../../support/cli.ts';
import { ManualClock } from '../../support/clock.ts';
import { describeWith, testBinary } from '../../support/needs.ts';
import { bareEnvironment, scratch } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { books, idle, openQuestions, start } from './cast.ts';

const BOTH = [claude, codex].map(({ program }) => testBinary(program)).find(({ isMet }) => !isMet);

const OPTIONS = [
  { label: 'Gross', description: 'With tax' },
  { label: 'Net', description: 'Without it' },
];
const ASKED = { question: 'Which prices?', header: 'Prices', options: OPTIONS };

/** Each asks with its own tool. */
const OWN_QUESTION = new Map([
  [claude, { tool: 'AskUserQuestion', input: { questions: [{ ...ASKED, multiSelect: false }] } }],
  [codex, { tool: 'request_user_input', input: { questions: [{ ...ASKED, id: 'prices' }] } }],
]);

describeWith('Long work on the real harnesses', BOTH ?? { isMet: true, remedy: '' }, () => {
  test.each([
    { lead: claude, mate: codex },
    { lead: codex, mate: claude },
  ])(
    '$lead.name hands work to two teammates, and $mate.name asks and is answered a day after a crash',
    async ({ lead, mate }) => {
      const env = bareEnvironment();
      const modelOf = async (subject: Subject) => {
        const model = await startProvider(subject.isSideCall ?? (({ tools }) => tools.length === 0));
        onTestFinished(model.close);
        symlinkSync(testBinary(subject.program).path, join(env.PATH, subject.program));
        Object.assign(env, subject.environment(model.url, env.HOME));
        return model;
      };
      const [leads, mates] = [await modelOf(lead), await modelOf(mate)];

      const on = ({ name, model }: Subject) => `HARNESS ${name}${model ? `\nMODEL ${model}` : ''}`;
      const dir = scratch(books({ Boss: `TEAM {Ann} and {Bob}\n${on(lead)}`, Ann: on(mate), Bob: on(mate) }));
      const handTo = (teammate: string) =>
        mcpCall(lead, 'retinue', 'team_delegate', { teammate, message: `Work, ${teammate}` });

      const bob = [OWN_QUESTION.get(mate) ?? '', 'I have asked.', 'Net prices rose by 4%.'];
      mates.will(({ body }) => (body.includes('Work, Ann') ? 'Sales fell by 2%.' : (bob.shift() ?? '')));
      leads.will(
        ...handTo('Ann'),
        ...handTo('Bob'),
        'Both have begun.',
        'Bob is still at it.',
        'Sales fell, and prices rose.',
      );

      const doomed = await spawnServer({ dir, env }, ['--max-parallel', '1']);
      const { chat } = await start(doomed.api);
      await expect.poll(() => doomed.api.texts(chat, 'agent'), { timeout: 60_000 }).toHaveLength(2);
      await idle(doomed.api);
      expect(mates.requests.map(({ body }) => body).join()).toContain(
        'The question is asked, and has no answer yet',
      );
      await doomed.kill('SIGKILL');

      const { api } = await testServer({
        dir,
        env,
        clock: new ManualClock(new Date(Date.now() + DAY_MS).toISOString()),
      });
      const [asked] = await openQuestions(api);
      expect(asked).toMatchObject({ agentName: 'Bob', chatId: chat, choices: ['Gross', 'Net'] });
      await api.post(`questions/${asked.id}`, { answer: 'Net' });
      await idle(api);

      expect(mates.heard).toMatch(/Work, Bob.*Which prices\?.*admin answered:\\n\\nNet/);
      expect(await api.texts(chat, 'agent')).toEqual([
        'Both have begun.',
        'Bob is still at it.',
        'Sales fell, and prices rose.',
      ]);
      for (const result of ['Sales fell by 2%.', 'Net prices rose by 4%.'])
        expect(leads.heard.split(result)).toHaveLength(2);
      expect(leads.heard).not.toContain('I have asked.');
    },
    120_000,
  );
});
