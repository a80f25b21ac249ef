import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cue, never, saying, typed } from '../../support/cue.ts';
import { callTool } from '../../support/model.ts';
import { addPerson } from '../../support/people.ts';
import { writeFiles } from '../../support/scratch.ts';
import { BOT_USER } from '../../support/slack.ts';
import { listen } from '../../support/tunnel.ts';
import { ADMIN, DANA, HOME, onSlack, STRANGER } from './slack-rig.ts';

const BOT = `<@${BOT_USER}>`;
const failure = (words: string) => ({ state: 'failed', problem: expect.stringContaining(words) });

test('a mention is one turn however often it arrives, a thread is a chat, and only new words of paired people count', async () => {
  const { api, slack, model, say, settled } = await onSlack();
  expect(slack.textsAt(HOME)).toEqual(['You are paired as admin. Write a message to begin.']);
  expect((await api.get('pairings')).items).toMatchObject([{ service: 'slack', account: 'Person U11' }]);

  const first = slack.write(ADMIN, `${BOT} Hi`, 'C1');
  await settled();
  slack.emit({ ...first, type: 'app_mention' });
  await say(ADMIN, `More, ${BOT}`, `C1/${first.ts}`);
  const second = slack.write(ADMIN, `${BOT}: Other`, 'C1');
  await settled();
  expect(slack.textsAt(`C1/${first.ts}`)).toEqual([
    expect.stringMatching(/Hi$/),
    expect.stringMatching(/More,$/),
  ]);
  expect(slack.textsAt(`C1/${second.ts}`)).toHaveLength(1);
  expect(model.requests.map(({ body }) => body.messages.length)).toEqual([2, 4, 2]);

  slack.write(ADMIN, 'Not for the bot', `C1/${first.ts}`);
  slack.write(STRANGER, `${BOT} Hello`, 'C1');
  slack.write(ADMIN, { text: `${BOT} Edited`, edited: { user: ADMIN, ts: '1.1' } }, 'C1');
  slack.write(ADMIN, { subtype: 'message_changed', message: { user: ADMIN, text: 'Edited' } });
  slack.write(ADMIN, { subtype: 'channel_join', text: `${BOT} has joined` }, 'C1');
  slack.write(ADMIN, { text: 'By an app, in her name', bot_id: 'B2' });
  slack.write(BOT_USER, 'Its own', HOME);
  slack.sockets.open[0]?.send('not JSON');
  slack.sockets.push('slash_commands', { command: '/other' });
  expect(await say(STRANGER, 'Hello')).toEqual([expect.stringContaining('only people who are paired')]);
  expect(model.requests).toHaveLength(3);

  const text = `Ask <@${DANA}> in <#C1|> if 1 &lt; 2 &amp;lt; <http://a.md|a.md> <https://a.test/?b&amp;c|here> <!here>`;
  await say(
    ADMIN,
    { text, attachments: [{ is_share: true, text: '!stop' }, { text: 'A preview' }] },
    `${HOME}/1.5`,
  );
  expect(model.requests.map(typed).at(-1)).toBe(
    'Ask @Person U22 in #general if 1 < 2 &lt; a.md [here](https://a.test/?b&c) @here\n\nForwarded:\n> !stop',
  );
  expect(slack.sent.at(-1)?.place).toBe(`${HOME}/1.5`);
});

test('a reply grows in one message, and commands stop it and begin anew', async () => {
  const { slack, model, say, soon, settled } = await onSlack();
  const rest = cue();
  model.script = (request) => saying(request, 'First half ', rest.promise);

  slack.write(ADMIN, 'Go');
  await soon(() => slack.textsAt(HOME).slice(1)).toEqual(['First half']);
  slack.mishap = (method) =>
    slack.calls.filter((it) => it.method === 'chat.update').length === 1 && method === 'chat.update'
      ? { retryAfter: 2 }
      : undefined;
  rest.give('**done**');
  await settled();
  expect(slack.sent.slice(1)).toMatchObject([{ text: 'First half done', edits: 1 }]);

  model.script = never;
  const { ts } = slack.write(ADMIN, `${BOT} Stall`, 'C1');
  await soon(() => model.requests).toHaveLength(2);
  expect(await say(ADMIN, `${BOT} !stop`, `C1/${ts}`)).toEqual(['Stopped.']);

  model.script = ({ body }) => `${body.messages.length} messages`;
  expect(await say(ADMIN, '!help')).toEqual([expect.stringContaining('!new begins a new chat')]);
  expect(await say(ADMIN, 'new')).toEqual(['4 messages']);
  await say(ADMIN, '!new');
  expect(await say(ADMIN, 'Fresh')).toEqual(['2 messages']);
});

test('an event is acknowledged only once stored, and threads outlast a reconnect, a dead connection and a restart', async () => {
  const server = await onSlack();
  const { slack, model, clock, say, soon, settled, state } = server;
  const { sockets } = slack;
  const thread = `C1/${slack.write(ADMIN, `${BOT} One`, 'C1').ts}`;
  await settled();

  sockets.disconnect('refresh_requested');
  await soon(() => [sockets.overlaps, sockets.open.length]).toEqual([[0, 1], 1]);
  await say(ADMIN, `${BOT} Two`, thread);

  // The disk fails.
  const { schema } = server.core.db.sql;
  await schema.alterTable('arrivals').renameTo('away').execute();
  slack.write(ADMIN, `${BOT} Three`, thread);
  await soon(state).toMatchObject({ state: 'failed' });
  expect(sockets.unacknowledged.size).toBe(2);
  await schema.alterTable('away').renameTo('arrivals').execute();
  await soon(() => sockets.unacknowledged.size).toBe(0);
  await settled();

  // Nothing is read or answered any more, and nothing is closed.
  const before = sockets.overlaps.length;
  sockets.open.at(-1)?.pause();
  for (let ping = 0; ping < 3; ping++) clock.advance(10_000);
  await expect.poll(state).toMatchObject(failure('Slack stopped answering'));
  await soon(() => sockets.overlaps.length).toBe(before + 1);

  await server.stop();
  slack.write(ADMIN, `${BOT} Four`, thread);
  await server.start();
  await soon(() => sockets.unacknowledged.size).toBe(0);
  await settled();
  expect(slack.textsAt(thread).map((text) => text.split(/\s/).at(-1))).toEqual([
    'One',
    'Two',
    'Three',
    'Four',
  ]);
  expect(model.requests.map(({ body }) => body.messages.length)).toEqual([2, 4, 6, 8]);

  sockets.disconnect('link_disabled');
  await expect.poll(state).toMatchObject(failure('Socket Mode is off'));
  expect(JSON.stringify(server.logs)).not.toMatch(/dummy|ticket/);
});

test('files go both ways, the token goes only to Slack, and a long reply waits out a rate limit', async () => {
  const { slack, model, say, workspace } = await onSlack();
  const visits: unknown[] = [];
  const other = await listen(createServer(({ url }, response) => response.end(String(visits.push(url)))));
  writeFiles(workspace(), { 'chart.txt': 'A chart', 'none.txt': '' });
  model.script = () => '[a](chart.txt) [b](none.txt)';

  const files = [
    slack.upload('../list.csv', 'a,b'),
    { id: slack.upload('shared.txt', 'From afar').id, file_access: 'check_file_info' },
    { id: 'F8', name: 'doc', is_external: true, url_private: `http://127.0.0.1:${other}/doc` },
    slack.upload('clip.m4a', 'sound', 'audio/mp4'),
  ];
  expect(await say(ADMIN, { subtype: 'file_share', text: 'Look', files }, `${HOME}/1.5`)).toEqual([
    expect.stringMatching(/cannot listen to audio[\s\S]*doc was left out. It is not kept at Slack/),
    expect.stringContaining('none.txt is empty.'),
  ]);
  expect(visits).toEqual([]);
  expect(slack.sent.at(-1)).toMatchObject({
    place: `${HOME}/1.5`,
    file: { name: 'chart.txt', content: 'A chart' },
  });

  const attached = JSON.stringify(model.requests[0]?.body.messages).matchAll(/Attached file: ([\w/.-]+)/g);
  expect([...attached].map(([, path = '']) => readFileSync(join(workspace(), path), 'utf8'))).toEqual([
    'a,b',
    'From afar',
  ]);

  slack.scopes = slack.scopes.filter((scope) => scope !== 'files:read');
  expect(await say(ADMIN, { files: [files[0]] })).toEqual([expect.stringContaining('files:read')]);

  const paragraphs = ['a', 'b', 'c'].map((letter) => letter.repeat(3000));
  const triesOf = (letter: string) =>
    slack.calls.filter(({ params }) => params.text?.startsWith(letter.repeat(9)));
  model.script = () => ({ text: paragraphs.join('\n\n'), finishReason: 'stop' });
  slack.mishap = (_, { text }) => {
    if (text === paragraphs[1] && triesOf('b').length === 1) return { retryAfter: 7 };
    return text === paragraphs[2] ? { error: 'internal_error' } : undefined;
  };
  expect(await say(ADMIN, 'Long')).toEqual(paragraphs.slice(0, 2));
  expect(triesOf('b')[1].at - triesOf('b')[0].at).toBeGreaterThanOrEqual(7000);
  // It may have arrived, so it is repeated only once.
  expect(triesOf('c')).toHaveLength(2);
});

test("only an admin's press decides an approval, and its buttons then go", async () => {
  const { api, slack, model, say, soon, settled } = await onSlack('PERMISSIONS ask');
  await say(DANA, (await (await addPerson(api, 'dana')).post('me/pairing-codes')).code);
  model.script = (request) =>
    request.toolResults[0] ?? callTool('write_file', { path: 'a.txt', content: '<!channel>' });

  slack.write(DANA, 'Write');
  await soon(() => slack.textsAt(HOME).at(-1)).toMatch(
    /asks for approval[\s\S]*a\.txt[\s\S]*&lt;!channel&gt;/,
  );
  const [prompt] = slack.sent.filter(({ place }) => place === HOME).slice(-1);
  const buttons = () => prompt.blocks.flatMap((block) => (block.type === 'actions' ? block.elements : []));
  expect(buttons().map(({ text }) => text.text)).toEqual(['Allow once', 'Always allow', 'Deny']);

  for (const user of [STRANGER, DANA, ADMIN]) slack.press(user, prompt, buttons()[0].value);
  await soon(() => slack.ephemerals.toSorted()).toEqual([
    'U11: Allowed.',
    'U22: Only an admin can decide this.',
    'U99: Only a paired person can answer this.',
  ]);
  await settled();
  expect(buttons()).toEqual([]);
  expect(prompt.text).toContain('allowed by admin');
});

test('a missed reply in a thread of direct messages is answered, and its old first message is not', async () => {
  const server = await onSlack();
  const { slack, model, soon, settled } = server;

  await server.stop();
  const { ts } = slack.write(ADMIN, { text: 'From before the pairing', ts: '1700000000.000001' });
  slack.write(ADMIN, 'In the thread', `${HOME}/${ts}`);
  slack.sockets.unacknowledged.clear();
  await server.start();

  await soon(() => slack.textsAt(`${HOME}/${ts}`)).toEqual(['Echo: In the thread']);
  await settled();
  expect(model.requests.map(typed)).toEqual(['In the thread']);
});

test('mentions that Slack gave up on are answered afterwards, past its limits, and no other message of a channel is', async () => {
  const server = await onSlack();
  const { slack, model, say, soon, settled } = server;
  const mention = `<@${BOT_USER}>`;
  await say(ADMIN, `${mention} Before`, 'C1');

  await server.stop();
  const thread = `C1/${slack.write(STRANGER, `${mention} Not paired`, 'C1').ts}`;
  slack.write(ADMIN, 'Not for the bot', 'C1');
  slack.write(ADMIN, `${mention} In a thread`, thread);
  const { ts } = slack.write(ADMIN, `${mention} Elsewhere`, 'C2');
  for (let count = 0; count < 250; count++) slack.write(STRANGER, 'Chatter', 'C2');
  slack.sockets.unacknowledged.clear();
  const limits = [{ retryAfter: 2 }, 'lost' as const];
  slack.mishap = (method) => (method === 'conversations.replies' ? limits.pop() : undefined);
  await server.start();

  await soon(() => model.requests).toHaveLength(3);
  await settled();
  expect([thread, `C2/${ts}`].map(slack.textsAt)).toEqual([['Echo: In a thread'], ['Echo: Elsewhere']]);
  expect(model.requests).toHaveLength(3);
});

test('a conversation that could not be read after an outage is read with the next connection', async () => {
  const server = await onSlack();
  const { slack, soon } = server;

  await server.stop();
  slack.write(ADMIN, 'Late');
  slack.sockets.unacknowledged.clear();
  const mishaps = [{ error: 'service_unavailable' }];
  slack.mishap = (method) => (method === 'conversations.history' ? mishaps.pop() : undefined);
  await server.start();
  await soon(() => mishaps).toEqual([]);

  slack.sockets.disconnect('refresh_requested');
  await soon(() => slack.textsAt(HOME).at(-1)).toBe('Echo: Late');
});

test('an app that may not read channels still makes up for its direct messages', async () => {
  const server = await onSlack();
  const { slack, soon, state } = server;
  slack.scopes = slack.scopes.filter((scope) => scope !== 'channels:history');

  await server.stop();
  slack.write(ADMIN, `<@${BOT_USER}> Lost`, 'C1');
  slack.write(ADMIN, 'Found');
  slack.sockets.unacknowledged.clear();
  await server.start();

  await soon(() => slack.textsAt(HOME).at(-1)).toBe('Echo: Found');
  expect(await state()).toMatchObject({ state: 'connected' });
});

test('direct messages that Slack gave up on during an outage are answered afterwards, once and in order', async () => {
  const server = await onSlack();
  const { slack, model, say, soon, settled } = server;
  await say(ADMIN, 'Before');

  await server.stop();
  for (const text of ['One', 'Two']) slack.write(ADMIN, text);
  slack.sockets.unacknowledged.clear();
  await server.start();

  await soon(() => model.requests.map(typed)).toEqual(['Before', 'One\n\nTwo']);
  await settled();
  expect(slack.textsAt(HOME)).toHaveLength(3);
});
