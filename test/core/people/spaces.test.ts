import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Api } from '../../support/api.ts';
import { runCli } from '../../support/cli.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool } from '../../support/model.ts';
import { describeWith } from '../../support/needs.ts';
import { obeying, order } from '../../support/obey.ts';
import { addPerson } from '../../support/people.ts';
import { bubblewrap } from '../../support/sandbox.ts';
import { scratch } from '../../support/scratch.ts';
import { type Setup, testServer } from '../../support/server.ts';

async function office(setup: Setup = {}) {
  const server = await testServer({ script: obeying, ...setup });
  const { api } = server;
  return {
    server,
    api,
    model: server.model,
    dana: await addPerson(api, 'dana'),
    eli: await addPerson(api, 'eli'),
  };
}

async function attach(api: Api, chat: string, name: string, body: string) {
  const response = await api.fetch(`/api/v1/chats/${chat}/attachments?name=${name}`, {
    method: 'POST',
    body,
  });
  return JSON.parse(await response.text());
}

const told = async (api: Api, text: string, agent = 'helper'): Promise<string> =>
  (await api.ask(await api.newChat(agent), text)).text;

test("what one member attaches or has written is in no other member's workspace, nor in the agent's own", async () => {
  const { server, api, dana, eli } = await office();
  const { path } = await attach(dana, await dana.newChat(), 'payslip.txt', 'Earns 5,000');
  const absolute = `${server.workspace()}@${(await dana.get('me')).id}/${path}`;

  expect(await told(dana, order('read_file', { path }))).toBe('Earns 5,000');
  for (const other of [eli, api]) {
    expect(await told(other, order('list_files'))).toBe('(empty)');
    expect(await told(other, order('read_file', { path: absolute }))).toContain('outside the workspace');
  }
  expect(await api.get(`agents/helper/workspace/preview?member=dana&path=${path}`)).toMatchObject({
    text: 'Earns 5,000',
  });
});

describeWith('In the sandbox', bubblewrap, () => {
  test("a program finds a member's files in her turn alone", async () => {
    const files = {
      'agents/helper.book': 'Helper\nHARNESS command ./find\n',
      'agents/find': '#!/bin/sh\necho "Found: $(find ../.. -name payslip.txt | wc -l)"',
    };
    const { api, dana, eli } = await office({ files, sandbox: 'on', env: { PATH: '/usr/bin:/bin' } });
    await attach(dana, await dana.newChat(), 'payslip.txt', 'Earns 5,000');

    const replies = await Promise.all([dana, eli, api].map((person) => told(person, 'Look.')));
    expect(replies).toEqual(['Found: 1\n', 'Found: 0\n', 'Found: 0\n']);
  });
});

describeOnBoth('Memory', (newDatabase) => {
  test("is each member's own, but for what an admin saves as shared", async () => {
    const { api, model, dana, eli } = await office({ database: await newDatabase() });
    await told(dana, order('memory_write', { text: 'Dana is ill' }));
    await told(api, order('memory_write', { text: 'Layoffs in May' }));
    await told(api, order('memory_write', { text: 'Doors open at nine', shared: true }));

    for (const change of [{ text: 'Doors never open', shared: true }, { forget: [3] }]) {
      expect(await told(eli, order('memory_write', change))).toContain('cannot be changed');
    }
    expect(await told(eli, order('memory_write', { forget: [1, 2] }))).toContain('Forgot 0');

    const known = async (person: Api) => {
      await told(person, 'Hello');
      return model.requests.at(-1)?.prompt.match(/(?<=\[\d\] ).*/g);
    };
    expect(await known(dana)).toEqual(['Dana is ill', 'Doors open at nine']);
    expect(await known(api)).toEqual(['Layoffs in May', 'Doors open at nine']);
    expect(await known(eli)).toEqual(['Doors open at nine']);
    expect(model.requests.at(-1)?.prompt).toContain('This message is from "eli", a member.');
  });
});

test("a teammate that is consulted for a member works in that member's space too", async () => {
  const files = { 'agents/helper.book': 'Helper\nTEAM {Clerk}\n', 'agents/clerk.book': 'Clerk\n' };
  const { model, dana, eli } = await office({ files });
  await told(dana, order('team_chat_clerk', { message: order('memory_write', { text: 'Dana is ill' }) }));

  for (const [person, isKnown] of [
    [dana, true],
    [eli, false],
  ] as const) {
    await told(person, 'Hello', 'clerk');
    expect(model.requests.at(-1)?.prompt.includes('Dana is ill')).toBe(isKnown);
  }
});

test('PEOPLE says which members may use an agent, and a child that names its own does not add to its parent', async () => {
  const files = {
    'agents/helper.book': 'Helper\nMETA VISIBILITY PRIVATE\nPEOPLE Dana, robin and sam\n',
    'agents/child.book': 'Child\nFROM {Helper}\nPEOPLE eli\n',
  };
  const { api, dana, eli } = await office({ files });
  const slugs = async (person: Api) =>
    (await person.get('agents')).items.map(({ slug }: { slug: string }) => slug);

  expect(await Promise.all([dana, eli, api].map(slugs))).toEqual([
    ['helper'],
    ['child'],
    ['child', 'helper'],
  ]);
  expect((await eli.call('POST', 'agents/helper/chats', {})).status).toBe(404);
});

describeOnBoth("A message's author and files", (newDatabase) => {
  test('are in the API and in a backup, as they were, for whoever may see the chat', async () => {
    const database = await newDatabase();
    const { server, model, dana, eli } = await office({ database });
    const chat = await dana.newChat();
    const { id, path } = await attach(dana, chat, 'Receipt.PDF', 'As sent');
    const { turnId } = await dana.post(`chats/${chat}/messages`, { text: '', files: [id] });
    await dana.ended(turnId);

    model.script = ({ toolResults }) =>
      toolResults[0] ?? callTool('write_file', { path, content: 'Changed' });
    await dana.ask(chat, 'Change it.');
    expect(model.requests.at(-1)?.body.messages[1]?.content).toBe(`Attached file: ${path}`);
    expect((await eli.fetch(`/api/v1/files/${id}`)).status).toBe(404);
    expect((await eli.call('POST', `chats/${await eli.newChat()}/messages`, { files: [id] })).status).toBe(
      404,
    );

    const [file, dir, restored] = [
      join(scratch(), 'backup.tar.gz'),
      scratch(),
      await newDatabase({ isEmpty: true }),
    ];
    await runCli(['backup', file, '--database', database], { dir: server.dir });
    await runCli(['restore', file, '--database', restored], { dir });
    const { api } = await testServer({ dir, database: restored });

    expect((await api.messages(chat))[0]).toMatchObject({
      author: { name: 'dana' },
      files: [{ id, name: 'Receipt.PDF', mediaType: 'application/pdf', size: 7 }],
    });
    expect(await (await api.fetch(`/api/v1/files/${id}`)).text()).toBe('As sent');

    await api.ok('DELETE', `chats/${chat}`);
    expect(existsSync(join(dir, '.retinue/files', chat))).toBe(false);
  });
});
