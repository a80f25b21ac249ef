import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { HOUR_MS } from '../../src/base/clock.ts';
import { packagePath, packageVersion } from '../../src/base/package.ts';
import { Api } from '../support/api.ts';
import { runCli } from '../support/cli.ts';
import { ManualClock } from '../support/clock.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { testServer } from '../support/server.ts';
import { FIXTURES, obey, type Recording } from './releases.ts';
import { surfaceOf } from './surface.ts';

const FILES = {
  'agents/helper.book': 'Helper\n\nGOAL Help.\nKNOWLEDGE ./hours.md\nTEAM Ask {Lawyer} about contracts.\n',
  'agents/lawyer.book': 'Lawyer\n\nGOAL Read contracts.\nSCHEDULE 0 9 * * *\nRead the news.\n',
  'agents/scribe.book': 'Scribe\n\nGOAL Take notes.\nPERMISSIONS ask\n',
  'agents/hours.md': 'The harbour opens at dawn.\n',
};
const AGENTS = ['helper', 'lawyer', 'scribe'];
const MEMBER = { name: 'member', password: 'only for this fixture' };

/** What belongs to one run of a server, and the file that would hide the rest from git. */
const PASSING = /^(logs|\.gitignore|.*\.sqlite[.-].*)$/;

/** An approval keeps its file's whole path, so the project is made in a place that tells nothing of the machine. */
const PROJECT = '/tmp/retinue-fixture';

const order = (tool: string, input: object) => `Call ${tool} with ${JSON.stringify(input)}`;

test('records this release', async () => {
  mkdirSync(PROJECT);
  onTestFinished(() => rmSync(PROJECT, { recursive: true }));
  writeFiles(PROJECT, FILES);

  const clock = new ManualClock();
  const server = await testServer({ dir: PROJECT, clock, script: obey });
  const { api, dir } = server;

  await api.post('users', MEMBER);
  const { key } = await api.post('keys', { label: 'Laptop', user: MEMBER.name });
  const chat = await converse(new Api(api.url, key));
  const webhook = await hookUp(api);
  await editBook(api);
  const plan = await planAndWake(api, clock);
  const asking = await leaveAsking(api);

  // Paused and started afresh, it stands still while it is read.
  await api.post('pause');
  await server.restart();
  const queuedTurn = await api.send(chat, 'Still there?');

  const recording: Recording = {
    time: new Date(clock.now()).toISOString(),
    member: { ...MEMBER, key },
    webhook,
    ids: { chat, plan, queuedTurn, ...asking },
    answers: await readAll(api, plan),
  };
  const surface = await surfaceOf(api);
  await server.stop();

  const draft = scratch();
  cpSync(dir, join(draft, 'project'), { recursive: true, filter: (path) => !PASSING.test(basename(path)) });
  expect(await runCli(['backup', join(draft, 'backup.tar.gz')], { dir })).toMatchObject({ code: 0 });
  writeFiles(draft, { 'recording.json': pretty(recording), 'surface.json': pretty(surface) });
  expect(filesNamingThisMachine(draft)).toEqual([]);

  const folder = join(FIXTURES, `release-${packageVersion().split('.', 2).join('.')}`);
  rmSync(folder, { recursive: true, force: true });
  cpSync(draft, folder, { recursive: true });
});

async function converse(api: Api) {
  const chat = await api.newChat();
  const { turnId } = await api.ask(chat, 'Příliš žluťoučký kůň 🐎');
  await api.ok('PUT', `turns/${turnId}/mark`, { note: 'Only an echo.' });

  for (const [tool, input] of Object.entries({
    memory_write: { text: 'Likes tea' },
    write_file: { path: 'notes.md', content: 'Kept.' },
    send_file: { path: 'notes.md' },
    team_chat_lawyer: { message: 'May we sign?' },
    ask_person: { question: 'Which pier?', choices: ['North', 'South'] },
  })) {
    expect(await api.ask(chat, order(tool, input))).toMatchObject({ toolCalls: [{ state: 'done' }] });
  }
  return chat;
}

async function hookUp(api: Api) {
  const { url } = await api.post('agents/lawyer/hooks', { label: 'Court', instructions: 'Sum it up.' });
  const { pathname } = new URL(url);

  const { turnId } = await api.post(pathname, { ruling: 'Upheld' });
  await api.until(turnId, { state: 'answered' });
  return pathname;
}

async function editBook(api: Api) {
  const { path, source, revision } = await api.get('books/file?path=agents/helper.book');
  await api.ok('PUT', 'books/file', { path, revision, source: `${source}RULE Be brief.\n` });
}

async function planAndWake(api: Api, clock: ManualClock): Promise<string> {
  const { id } = await api.post('agents/helper/plans', { message: 'Check the tide', intervalMs: HOUR_MS });
  clock.advance(HOUR_MS);

  const woken = async () => (await api.get('turns')).items.filter(isWakeUp);
  await expect.poll(woken).toMatchObject([{ state: 'answered' }, { state: 'answered' }]);
  return id;
}

const isWakeUp = ({ source }: { source: string }) => source === 'wake-up';

async function leaveAsking(api: Api) {
  const text = order('write_file', { path: 'minutes.md', content: 'Approved.' });
  const askingTurn = await api.send(await api.newChat('scribe'), text);
  await api.until(askingTurn, { waitingFor: { kind: 'approval' } });

  return { askingTurn, approval: (await api.get('approvals')).items[0].id };
}

async function readAll(api: Api, plan: string) {
  const answers: Recording['answers'] = {};
  const read = async (path: string) => {
    const answer = await api.get(path);
    answers[path] = answer;
    return answer.items;
  };

  for (const path of ['users', 'keys', 'hooks', 'approvals', 'questions', 'spend', 'plans']) await read(path);
  await read(`plans/${plan}/slots`);
  for (const { id } of await read('turns')) await read(`turns/${id}/attempts`);

  for (const agent of AGENTS.map((slug) => `agents/${slug}`)) {
    await read(`${agent}/memory`);
    await read(`${agent}/marks`);
    for (const { version } of await read(`${agent}/versions`)) await read(`${agent}/versions/${version}`);
    for (const { id } of await read(`${agent}/chats`)) await read(`chats/${id}/messages`);
  }
  return answers;
}

function filesNamingThisMachine(folder: string) {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => {
    if (!statSync(join(folder, name)).isFile()) return false;

    const bytes = readFileSync(join(folder, name));
    const content = (name.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString().replaceAll(PROJECT, '');
    return [tmpdir(), packagePath()].some((path) => content.includes(`${path}/`));
  });
}

const pretty = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
