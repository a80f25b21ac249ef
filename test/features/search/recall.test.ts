import { expect, test } from 'vitest';
import { DAY_MS, SECOND_MS } from '../../../src/base/clock.ts';
import { rewordQuestion } from '../../../src/core/chats/messages.ts';
import type { Api } from '../../support/api.ts';
import { ManualClock } from '../../support/clock.ts';
import { typed } from '../../support/cue.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool, type Script } from '../../support/model.ts';
import { obeying, order } from '../../support/obey.ts';
import { addPerson } from '../../support/people.ts';
import { HELPER, testServer } from '../../support/server.ts';

const NOTHING = 'Nothing matches. Try other words.';

const REPLIES: Record<string, string> = {
  'Who mended the leaking pipes?': 'Josef Vondra did.',
  'Check the backups.': 'Two backups are damaged.',
  'Check the doors.': 'NOTHING_TO_REPORT',
  'Remind Dana.': 'Collect your insulin.',
};
const script: Script = (request) => REPLIES[typed(request)] ?? obeying(request);

const say = async (api: Api, text: string, agent?: string) =>
  (await api.ask(await api.newChat(agent), text)).text;

/** In a chat that is then deleted, so that no later search finds this one's results. */
async function recalled(api: Api, query: string, agent?: string) {
  const chatId = await api.newChat(agent);
  const { text } = await api.ask(chatId, order('chat_search', { query }));
  await api.ok('DELETE', `chats/${chatId}`);
  return text;
}

async function run(api: Api, planId: string) {
  const { turnId } = await api.post(`plans/${planId}/run`);
  await expect.poll(async () => (await api.get(`turns/${turnId}`)).state).toBe('answered');
}

describeOnBoth('chat_search', (newDatabase) => {
  test("finds this person's exchanges with this agent, with their dates, and nobody else's", async () => {
    const { api } = await testServer({
      database: await newDatabase(),
      files: { ...HELPER, 'agents/clerk.book': 'Clerk\n\nGOAL File.\n' },
      clock: new ManualClock('2027-01-04T08:00:00Z'),
      script,
    });
    const [dana, eli] = [await addPerson(api, 'dana'), await addPerson(api, 'eli')];
    await say(dana, 'Who mended the leaking pipes?');
    await say(dana, `${'Dlouhý úvod. '.repeat(500)}Smlouva končí v květnu. ${'Závěr. '.repeat(500)}`);

    expect(await recalled(dana, "what was the name of that pipe's mender?")).toBe(
      '[Mon, 4 Jan 2027, 08:00 (UTC), in the chat "Who mended the leaking pipes?"]\n' +
        'dana: Who mended the leaking pipes?\nYou: Josef Vondra did.',
    );
    expect(await recalled(dana, 'smlouvy')).toMatch(/dana: ….{1,900}Smlouva končí v květnu.{1,900}…\n/);
    expect(await recalled(dana, `"' & | ! :* \\`)).toBe(NOTHING);

    expect(await recalled(eli, 'pipes')).toBe(NOTHING);
    expect(await recalled(api, 'pipes')).toBe(NOTHING);
    expect(await recalled(dana, 'pipes', 'clerk')).toBe(NOTHING);

    await api.ok('DELETE', 'users/dana');
    expect(await recalled(api, 'pipes')).toBe(NOTHING);
  });

  test("reports reach admins and unattended work, and a member's reminder only her", async () => {
    const { api, model } = await testServer({ database: await newDatabase(), script });
    const [dana, eli] = [await addPerson(api, 'dana'), await addPerson(api, 'eli')];
    const daily = { cronExpression: '0 3 1 1 *' };
    const wake = async (message: string) =>
      run(api, (await api.post('agents/helper/plans', { message, ...daily })).id);

    await say(dana, order('plan_set', { message: 'Remind Dana.', ...daily }));
    await run(api, (await dana.get('plans')).items[0].id);
    await wake('Check the backups.');
    await wake('Check the doors.');

    const contextOf = async (person: Api) => {
      await say(person, 'Hello');
      return model.requests
        .at(-1)
        ?.prompt.match(/Your recent wake-ups.*(\n-.*)+/)?.[0]
        .split('\n')
        .slice(1);
    };
    expect(await contextOf(api)).toEqual([
      expect.stringContaining('"Check the doors.": you had nothing to report.'),
      expect.stringContaining('"Check the backups.": you reported "Two backups are damaged."'),
    ]);
    expect(await contextOf(dana)).toEqual([expect.stringContaining('Collect your insulin.')]);
    expect(await contextOf(eli)).toBeUndefined();

    expect(await recalled(api, 'damage')).toMatch(/in a report of yours.*You: Two backups are damaged/s);
    expect(await recalled(dana, 'damage')).toBe(NOTHING);
    expect(await recalled(dana, 'insulin')).toContain('Collect your insulin.');
    expect(await recalled(api, 'insulin')).toBe(NOTHING);

    await wake(order('chat_search', { query: 'insulin damage hello' }));
    expect(model.requests.at(-1)?.toolResults).toEqual([
      expect.stringMatching(/^\[.*\]\n.*: Check the backups.\nYou: Two backups are damaged.$/),
    ]);
  });

  test('a wake-up that asked a question and said no more is not recalled as having found nothing', async () => {
    const { api, model } = await testServer({ database: await newDatabase() });
    model.script = ({ toolResults }) =>
      toolResults[0] ? 'NOTHING_TO_REPORT' : callTool('ask_person', { question: 'Which door?' });
    await run(api, (await api.post('agents/helper/plans', { message: 'Lock up.', intervalMs: DAY_MS })).id);

    model.script = () => 'Hello';
    await say(api, 'Hello');
    expect(model.requests.at(-1)?.prompt).toContain('"Lock up.": you handed work over or asked a question');
  });

  test('chats are indexed with no search, and again where a message is reworded', async () => {
    const clock = new ManualClock();
    const { api, core } = await testServer({ database: await newDatabase(), clock });
    const entries = () => core.db.sql.selectFrom('searchEntries').select('seq').orderBy('seq').execute();
    const chatId = await api.newChat();
    clock.advance(5 * SECOND_MS);

    await api.ask(chatId, 'apples');
    clock.advance(5 * SECOND_MS);
    await expect.poll(entries).toHaveLength(3);

    await core.db.write((tx) => rewordQuestion(tx, { chatId, messageSeq: 1 }, 'apples and pears'));
    expect((await api.get('search?q=pears')).items).toHaveLength(1);
  });
});

test('an agent is told that it can search what left its window, and a closed one finds no other chat', async () => {
  const { api, model } = await testServer({
    files: { 'agents/helper.book': 'Helper\nCLOSED\nMODEL mock context=4000' },
    script: (request) => (typed(request).startsWith('chat_search') ? obeying(request) : 'OK'),
  });
  await say(api, 'The safe opens with 9999.');
  expect(JSON.stringify(model.requests.at(-1)?.body.tools)).not.toContain('chat_search');

  const chatId = await api.newChat();
  await api.ask(chatId, 'The safe opens with 4711.');
  for (let turn = 0; turn < 20; turn++) await api.ask(chatId, 'Filler. '.repeat(50));
  expect(JSON.stringify(model.requests.at(-1)?.body.messages)).not.toContain('4711');
  expect(model.requests.at(-1)?.prompt).toMatch(/earliest messages of this chat are left out.*chat_search/);

  const { text } = await api.ask(chatId, order('chat_search', { query: 'safe' }));
  expect(text).toMatch(/in this chat.*4711/s);
  expect(text).not.toContain('9999');
});
