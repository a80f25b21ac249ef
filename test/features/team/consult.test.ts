import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HOUR_MS } from '../../../src/base/clock.ts';
import { slugOf } from '../../../src/book/slug.ts';
import { issueCredential } from '../../../src/core/people/credentials.ts';
import { toolNameOf } from '../../../src/features/team/teammates.ts';
import { Api } from '../../support/api.ts';
import { ManualClock } from '../../support/clock.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool } from '../../support/model.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { ask, books, cast, chatsOf, consult, cue, PAIR, relay, start } from './cast.ts';

describeOnBoth('A consultation', (newDatabase) => {
  test('is answered by the teammate itself, in a read-only chat that its chip opens while it runs', async () => {
    const lawyer = cue();
    const { api, model } = await testServer({
      files: PAIR,
      database: await newDatabase(),
      script: cast({ Boss: relay('Lawyer'), Lawyer: lawyer.part }),
    });
    const { chat, turn } = await start(api);
    const events = await api.follow(`chats/${chat}/events`, { 'last-event-id': '0' });

    const [boss, teammate] = [await model.request(0), await model.request(1)];
    expect(boss.body.tools?.map((tool) => tool.function)).toContainEqual(
      expect.objectContaining({
        name: 'team_chat_lawyer',
        description: expect.stringContaining('about contracts'),
      }),
    );
    expect(boss.system).not.toContain('Cite the clause.');
    expect(teammate.system).toContain('Cite the clause.');
    expect(teammate.prompt).toMatch(/from your teammate Boss.*What do you say\?$/s);

    const [teamChat] = await chatsOf(api, 'lawyer');
    expect(teamChat).toMatchObject({ kind: 'team', origin: { chatId: chat, turnId: turn } });
    await expect
      .poll(() => events.of('tool').at(-1))
      .toMatchObject({ state: 'running', result: { chatId: teamChat.id, response: null } });

    lawyer.give('Sign it.');
    expect(await api.ended(turn)).toMatchObject({ usage: { inputTokens: 30, outputTokens: 15 } });

    const reply = (await api.messages(chat)).at(-1);
    expect(reply).toMatchObject({
      text: 'Sign it.',
      toolCalls: [{ name: 'team_chat_lawyer', state: 'done' }],
    });
    expect(reply.toolCalls[0].result).toEqual({
      teammate: {
        url: `${api.url}/agents/lawyer`,
        label: 'Lawyer',
        instructions: 'Ask {Lawyer} about contracts.',
        toolName: 'team_chat_lawyer',
      },
      request: 'What do you say?',
      response: 'Sign it.',
      conversation: [
        { sender: 'AGENT', name: 'Boss', content: 'What do you say?' },
        { sender: 'TEAMMATE', name: 'Lawyer', content: 'Sign it.' },
      ],
      chatId: teamChat.id,
    });
    expect((await api.call('POST', `chats/${teamChat.id}/messages`, { text: 'Hi' })).status).toBe(409);
  });
});

test('a follow-up continues the conversation, and the next turn starts a new one', async () => {
  const { api } = await testServer({
    files: PAIR,
    script: cast({
      Boss: ({ toolResults }) => toolResults[1] ?? consult('Lawyer', `Question ${toolResults.length + 1}`),
      Lawyer: ({ body }) => `After ${body.messages.slice(1, -1).map(({ content }) => content)}.`,
    }),
  });
  const chat = await api.newChat('boss');

  for (const text of ['First', 'Second']) {
    expect((await api.ask(chat, text)).text).toBe('After Question 1,After ..');
  }
  expect(await chatsOf(api, 'lawyer')).toHaveLength(2);
});

test("a long consultation does not count against the caller's time limit", async () => {
  const [clock, lawyer] = [new ManualClock(), cue()];
  const { api, model } = await testServer({
    clock,
    files: books({ Boss: 'TEAM {Lawyer}\nTIMEOUT 1 minute', Lawyer: '' }),
    script: cast({ Boss: relay('Lawyer'), Lawyer: lawyer.part }),
  });
  const { turn } = await start(api);

  await model.request(1);
  clock.advance(HOUR_MS / 12);
  lawyer.give('At last.');
  expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 1 });
});

test('an empty question is refused and leaves no chat, and a huge answer keeps its chip', async () => {
  const { api } = await testServer({
    files: PAIR,
    script: cast({
      Boss: ({ toolResults: { length } }) =>
        length < 2 ? consult('Lawyer', length ? 'All of it' : ' ') : 'Done',
      Lawyer: () => 'x'.repeat(500_000),
    }),
  });
  const { toolCalls } = await ask(api);
  const chats = await chatsOf(api, 'lawyer');

  expect(chats).toHaveLength(1);
  expect(toolCalls).toMatchObject([
    { state: 'failed', result: expect.stringContaining('The message is empty') },
    { state: 'done', result: { chatId: chats[0].id } },
  ]);
});

test('a consultation is seen by whoever may see the chat that began it, and by no other member', async () => {
  const { api, core, write } = await testServer({
    files: books({ Boss: 'TEAM {Lawyer}', Lawyer: 'TEAM {Clerk}', Clerk: 'META VISIBILITY PRIVATE' }),
    script: cast({ Boss: relay('Lawyer'), Lawyer: relay('Clerk') }),
  });
  const member = async (name: string) => {
    const { id: userId } = await api.post('users', { name });
    return new Api(
      api.url,
      (await core.db.write((tx) => issueCredential(tx, { kind: 'key', userId }))).secret,
    );
  };
  const [asker, other] = [await member('asker'), await member('other')];
  await ask(asker);

  for (const agent of ['lawyer', 'clerk']) {
    const [{ id }] = await chatsOf(api, agent);
    expect(await asker.messages(id)).toHaveLength(2);
    expect((await other.call('GET', `chats/${id}/messages`)).status).toBe(404);
  }
  expect(await chatsOf(other, 'lawyer')).toEqual([]);

  await write(books({ Boss: 'TEAM {Lawyer}\nMETA VISIBILITY PRIVATE' }));
  for (const agent of ['lawyer', 'clerk']) {
    const [{ id }] = await chatsOf(api, agent);
    expect((await asker.call('GET', `chats/${id}/messages`)).status).toBe(404);
  }
  expect(await chatsOf(asker, 'lawyer')).toEqual([]);
});

test("a teammate reads the caller's projects while consulted, and nothing else of it", async () => {
  let paths: string[] = [];
  const { api, workspace } = await testServer({
    files: books({ Boss: 'TEAM {Lawyer}', Lawyer: '' }),
    script: cast({
      Boss: relay('Lawyer'),
      Lawyer: ({ toolResults }) =>
        toolResults.join('|') || { tools: paths.flatMap((path) => callTool('read_file', { path }).tools) },
    }),
  });
  writeFiles(workspace('boss'), { 'projects/app/a.txt': 'the branch', 'diary.txt': 'dear diary' });
  paths = ['projects/app/a.txt', 'diary.txt'].map((path) => join(workspace('boss'), path));

  expect((await ask(api)).text).toMatch(/^the branch\|.*outside the workspace/);
  expect((await ask(api, 'lawyer')).text).not.toContain('the branch');
});

test('a projects folder that is a link is not lent', async () => {
  const { api, model, workspace } = await testServer({
    files: PAIR,
    script: cast({ Boss: relay('Lawyer') }),
  });
  mkdirSync(workspace('boss'), { recursive: true });
  symlinkSync(scratch(), join(workspace('boss'), 'projects'));

  await ask(api);
  expect((await model.request(1)).prompt).not.toContain('projects');
});

test('{User} is no tool, and tells the agent that it may ask the person', async () => {
  const { api, model } = await testServer({ files: books({ Boss: 'TEAM Ask {User} when in doubt.' }) });
  await ask(api);

  const { system, body } = await model.request(0);
  expect(system).toContain('You may put a question to the person');
  expect(JSON.stringify(body.tools)).not.toContain('team_chat');
});

test('teammates named in any script can each be reached', async () => {
  const { api } = await testServer({
    files: books({
      Boss: 'TEAM {律师}, {会计} and {Firemní právník}',
      律师: '',
      会计: '',
      'Firemní právník': '',
    }),
    script: cast({
      Boss: ({ toolResults, body }) => {
        const names = (body.tools ?? [])
          .map((tool) => tool.function.name)
          .filter((name) => /^team_chat_/.test(name));
        return toolResults.join('|') || { tools: names.map((name) => ({ name, input: { message: 'Hi' } })) };
      },
    }),
  });
  const { text, toolCalls } = await ask(api);

  expect(text).toBe('律师 has no part.|会计 has no part.|Firemní právník has no part.');
  expect(toolCalls[2].name).toBe('team_chat_firemni_pravnik');
});

test('tool names are distinct, and valid for every API even behind an MCP prefix', () => {
  const name = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.string().map((end) => 'long '.repeat(9) + end),
  );

  fc.assert(
    fc.property(fc.array(name), (names) => {
      const slugs = new Set(names.map(slugOf).filter(Boolean));
      const taken = new Set<string>();
      for (const slug of slugs) taken.add(toolNameOf(slug, taken));

      expect(taken.size).toBe(slugs.size);
      for (const tool of taken) {
        expect(`mcp__retinue__${tool}`).toMatch(/^mcp__retinue__team_chat(_[a-z\d]+)+$/);
      }
      for (const tool of taken) expect(`mcp__retinue__${tool}`.length).toBeLessThanOrEqual(64);
    }),
    { seed: 5 },
  );

  const hashed = toolNameOf('律师', new Set());
  expect(toolNameOf(hashed.slice('team_chat_'.length), new Set([hashed]))).not.toBe(hashed);
});
