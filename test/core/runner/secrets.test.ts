import { expect, test } from 'vitest';
import { callTool } from '../../support/model.ts';
import { testServer } from '../../support/server.ts';
import { mockServices } from '../../support/services.ts';
import { nudge } from '../../support/unattended.ts';

const SECRET = 'q7Zp/4+kW9xT2mLs';
const env = { DEPLOY: SECRET, APP_REGION: 'eu-central-1' };

/** Every row of every table that a person can be shown. */
async function stored({ core }: Awaited<ReturnType<typeof testServer>>) {
  const tables = [
    'messages',
    'events',
    'turns',
    'attempts',
    'toolCalls',
    'memories',
    'approvals',
    'slots',
  ] as const;
  return JSON.stringify(
    await Promise.all(tables.map((name) => core.db.sql.selectFrom(name).selectAll().execute())),
  );
}

test("a program's failure is blanked in the chat, the notification and the log", async () => {
  const services = await mockServices();
  const files = {
    'agents/helper.book': `Helper\nHARNESS command ./run\nENV DEPLOY APP_REGION\nNOTIFY ${services.urlOf('webhook')}\n`,
    'agents/run':
      '#!/bin/sh\necho "half $DEPLOY"\necho "bad $DEPLOY in $APP_REGION, $RETINUE_TURN_TOKEN" >&2\nexit 1',
  };
  const server = await testServer({ files, env, maxAttempts: 1 });

  const turn = await server.api.ended(await nudge(server.api));
  expect(turn.error.message).toContain('bad [secret] in eu-central-1, [secret]');
  expect(turn.partialText).toBe('half [secret]\n');
  expect(JSON.stringify([await services.json(1), server.logs, await stored(server)])).not.toContain(SECRET);
});

test('a reply that streams letter by letter, tool records, memory and approvals are blanked', async () => {
  const server = await testServer({
    env,
    files: { 'agents/helper.book': 'Helper\nENV DEPLOY\nPERMISSIONS ask\n' },
    script({ toolResults, say }) {
      if (toolResults.length === 0) return callTool('memory_write', { text: `It is ${SECRET}` });
      if (toolResults.length === 1) return callTool('write_file', { path: 'key.txt', content: SECRET });
      for (const letter of `It is ${SECRET}`) say(letter);
      return '.';
    },
  });
  const { api } = server;
  const chat = await api.newChat();
  const stream = await api.follow(`chats/${chat}/events`);
  const turn = await api.send(chat, 'Go');

  await api.until(turn, { waitingFor: { kind: 'approval' } });
  await api.post(`approvals/${(await api.get('approvals')).items[0].id}`, { decision: 'allow' });
  await api.ended(turn);

  expect(await api.texts(chat, 'agent')).toEqual(['It is [secret].']);
  await expect
    .poll(() =>
      stream
        .of('delta')
        .map(({ text }) => text)
        .join(''),
    )
    .toBe('It is [secret].');
  expect(await stored(server)).not.toContain(SECRET);
});

test('what a WHEN command prints is blanked', async () => {
  const files = {
    'agents/helper.book': `Helper\nENV DEPLOY\nSCHEDULE every 24 hours\nWHEN ./look\nCheck.\n`,
    'agents/look': '#!/bin/sh\necho "saw $DEPLOY"',
  };
  const server = await testServer({ files, env });
  const { api, model } = server;
  await api.post(`plans/${(await api.get('plans')).items[0].id}/run`);

  expect((await model.request(0)).prompt).toContain('saw [secret]');
  expect(await stored(server)).not.toContain(SECRET);
});
