import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Attempt } from '../../../src/core/runner/ability.ts';
import { findTurn } from '../../../src/core/turns/turn.ts';
import { collectTranscripts } from '../../../src/features/promptbook/transcripts.ts';
import { teammatesOf } from '../../../src/features/team/teammates.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { ask, books, chatsOf } from '../team/cast.ts';

const VALID = 'MESSAGE @Agent\nMay we?\n\nMESSAGE @Teammate\nYou may.\n';

/** A Boss whose harness copies `left` into its team folder, runs `more` there, and replies with what it was given. */
async function bossLeaving(left: Record<string, string | Uint8Array>, more = '', database?: string) {
  const program = `#!${process.execPath}
    const fs = require('node:fs');
    const { instructions } = JSON.parse(fs.readFileSync(0, 'utf8'));
    process.chdir(process.env.RETINUE_TEAM_DIR);
    const team = JSON.parse(fs.readFileSync('team.json', 'utf8'));
    const book = fs.readFileSync('teammates/' + team.teammates[0].sourceFileName, 'utf8');
    fs.cpSync(${JSON.stringify(scratch(left))}, '.', { recursive: true });
    ${more};
    console.log(JSON.stringify({ instructions, team, book }));`;

  const server = await testServer({
    database,
    files: {
      'agents/boss.cjs': program,
      ...books({
        Boss: 'META ID boss-1\nTEAM Ask {Právník} about contracts.\nHARNESS command ./boss.cjs',
        Právník: 'META ID law-1\nFROM {Firm}\nNOTE Paid too much.',
        Firm: 'META ID firm-1\nRULE Cite the clause.',
      }),
    },
  });
  const chat = await server.api.newChat('boss');
  const reply = await server.api.ask(chat, 'Go');
  return { ...server, chat, reply, notices: await server.api.texts(chat, 'notice') };
}

test("a harness without tools is told of team.json and the teammates' resolved books, which then go", async () => {
  const { api, reply, workspace } = await bossLeaving({});
  const { instructions, team, book } = JSON.parse(reply.text);

  expect(instructions).toContain(`messages/team/${reply.turnId}-1/team.json`);
  expect(team).toEqual({
    version: 1,
    primaryAgent: { permanentId: 'boss-1', agentName: 'Boss' },
    teammates: [
      {
        permanentId: 'law-1',
        agentName: 'Právník',
        url: `${api.url}/agents/pravnik`,
        instructions: 'Ask {Právník} about contracts.',
        sourceFileName: 'law-1.book',
      },
    ],
  });
  expect(book).toMatch(/^Právník\n.*Cite the clause\./s);
  expect(book).not.toContain('Paid too much');
  await expect.poll(() => readdirSync(join(workspace('boss'), 'messages/team'))).toEqual([]);
});

describeOnBoth('A transcript', (newDatabase) => {
  test("becomes a chip and a chat, marked as the agent's own account, once however often it is read", async () => {
    const longer =
      'MESSAGE @boss\nFirst?\n\nANSWER @PRÁVNÍK\nOne.\n\nMESSAGE @Boss\nSecond?\n\nMESSAGE @Pravnik\nTwo.';
    const left = { 'law-1--02.book': VALID, 'law-1--01.book': longer };
    const { api, core, chat, reply, notices, model } = await bossLeaving(left, '', await newDatabase());

    expect(notices).toEqual([]);
    expect(model.requests).toEqual([]);
    expect(reply.toolCalls).toMatchObject([
      {
        name: 'team_chat_pravnik',
        state: 'done',
        arguments: { message: 'First?' },
        result: { request: 'First?', response: 'Two.', conversation: { length: 4 }, isOwnAccount: true },
      },
      { result: { response: 'You may.', isOwnAccount: true } },
    ]);

    const { chatId } = reply.toolCalls[1].result;
    expect(await api.get(`chats/${chatId}`)).toMatchObject({
      kind: 'team',
      agentId: 'law-1',
      origin: { chatId: chat },
    });
    expect(await api.messages(chatId)).toMatchObject([
      { role: 'user', text: 'May we?' },
      { role: 'agent', text: 'You may.' },
      { role: 'notice', text: expect.stringContaining("Boss's own account") },
    ]);

    const [agent, turn] = [core.agents.require('boss'), await findTurn(core.db, reply.turnId)];
    const attempt = { agent: { ...agent, workspace: scratch(left) }, turn } as Attempt;
    const again = await collectTranscripts(attempt, '.', teammatesOf(core.agents, agent, ''));
    expect(again).toHaveLength(2);
    for (const effect of again) await core.db.write((tx) => effect(tx, attempt.turn));
    expect(await chatsOf(api, 'pravnik')).toHaveLength(2);
    expect(await api.messages(chatId)).toHaveLength(3);
  });
});

test('a transcript reads the same however it was saved', async () => {
  const { reply, notices } = await bossLeaving({
    'law-1--1.book': `\uFEFF${VALID.replaceAll('\n', '\r\n')}`,
    'law-1--2.book': Buffer.from(`\uFEFF${VALID}`, 'utf16le'),
    'law-1--3.BOOK': `\n\n${VALID.trim().toLowerCase().replace('may we', 'May we').replace('you', 'You')}`,
  });

  expect(notices).toEqual([]);
  expect(reply.toolCalls).toMatchObject(
    Array(3).fill({ result: { request: 'May we?', response: 'You may.' } }),
  );
});

test('an invalid, huge or linked transcript is skipped with a notice, and costs nothing else', async () => {
  const outside = join(scratch({ 'secret.book': VALID }), 'secret.book');
  const { api, reply, notices } = await bossLeaving(
    {
      'firm-1.book': VALID,
      'team.json': JSON.stringify({ teammates: [{ permanentId: 'firm-1' }] }),
      'law-1--1.book': 'Just prose.',
      'law-1--2.book': '',
      'law-1--3.book': `${VALID}\nMESSAGE @Agent\nThanks.`,
      'law-1--4.book': 'MESSAGE @Teammate\nMe first.\n\nMESSAGE @Agent\nNo.',
      'law-1--5.book': VALID + 'x'.repeat(2 ** 20),
      'law-1--6.book': VALID.repeat(101),
      'law-1.book': VALID,
    },
    `fs.symlinkSync(${JSON.stringify(outside)}, 'law-1--7.book'); fs.mkdirSync('law-1--8.book')`,
  );

  const causes = [
    /"firm-1.book" was skipped\. Its name is not that of a teammate/,
    /does not start with a header/,
    /must have a message from Boss/,
    /end with an answer from Právník/,
    /Message 1 is from "Teammate", not Boss/,
    /larger than the limit/,
    /limit of 200 messages/,
    /symbolic link/,
    /not a regular file/,
  ];
  expect(notices).toEqual(causes.map((cause) => expect.stringMatching(cause)));
  expect(reply.toolCalls).toHaveLength(1);
  expect(await chatsOf(api, 'firm')).toEqual([]);
});

test('past fifty transcripts, the rest get one notice', async () => {
  const names = Array.from({ length: 53 }, (_, index) => `law-1--${index}.book`);
  const { reply, notices } = await bossLeaving(Object.fromEntries(names.map((name) => [name, VALID])));

  expect(reply.toolCalls).toHaveLength(50);
  expect(notices).toEqual(['Skipped 3 team transcripts, past the limit of 50 for one turn.']);
});

test('nothing is written or removed through a linked team folder, and the turn is still answered', async () => {
  const { api, workspace } = await testServer({
    files: books({ Boss: 'TEAM {Lawyer}\nRULE Read team.json.', Lawyer: '' }),
  });
  const elsewhere = scratch();
  writeFiles(elsewhere, { 'mine.txt': 'Keep' });
  mkdirSync(join(workspace('boss'), 'messages'), { recursive: true });
  symlinkSync(elsewhere, join(workspace('boss'), 'messages/team'));

  const { turnId } = await ask(api);
  expect(await api.texts((await api.turn(turnId)).chatId, 'notice')).toEqual([
    expect.stringContaining('symbolic link'),
  ]);
  expect(readdirSync(elsewhere)).toEqual(['mine.txt']);
});

test('an agent that has our tools, and whose book names no such file, is given none', async () => {
  const { api, workspace } = await testServer({ files: books({ Boss: 'TEAM {Lawyer}', Lawyer: '' }) });

  await ask(api);
  expect(readdirSync(workspace('boss'))).toEqual([]);
});
