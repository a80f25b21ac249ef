import { expect, test } from 'vitest';
import { MINUTE_MS } from '../../../src/base/clock.ts';
import { ManualClock } from '../../support/clock.ts';
import { callTool, type ModelAnswer, type Script } from '../../support/model.ts';
import { writeFiles } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { sitOut } from '../../support/sit-out.ts';
import { OUTAGE, usageLimit } from '../../support/unattended.ts';

const PIXEL = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);

const bookWith = (lines: string) => ({ 'agents/helper.book': `Helper\n\nGOAL Help.\n${lines}\n` });
const remember = (step: number) => callTool('memory_write', { text: `Fact ${step}` });

/** A task of six steps, whose every third request is refused. */
function interrupted(refusal: ModelAnswer): Script {
  let requests = 0;
  return ({ toolResults: { length } }) => {
    if (++requests % 3 === 0) return refusal;
    return length < 5 ? remember(length) : 'Done.';
  };
}

test.each([
  ['retried', OUTAGE],
  ['held', usageLimit(3600)],
])('a turn that is %s goes on from its recorded steps', async (_, refusal) => {
  const clock = new ManualClock();
  const { api, model } = await testServer({ clock, script: interrupted(refusal) });
  const turn = await api.send(await api.newChat(), 'Learn five facts.');

  await sitOut(api, clock, turn);
  await model.request(5);
  await sitOut(api, clock, turn);

  expect(await api.ended(turn)).toMatchObject({ state: 'answered' });
  expect(model.requests.map(({ toolResults }) => toolResults.length)).toEqual([0, 1, 2, 2, 3, 4, 4, 5]);
  // Word for word what it had been told.
  expect(model.requests[3]?.toolResults).toEqual(model.requests[2]?.toolResults);
});

test('a turn that was parked goes on after its finished calls, and makes the one that waited again', async () => {
  const clock = new ManualClock();
  const steps = [remember(0), callTool('write_file', { path: 'note.txt', content: 'milk' })];
  const { api, model } = await testServer({
    clock,
    files: bookWith('PERMISSIONS ask'),
    script: ({ toolResults }) => steps[toolResults.length] ?? 'Done.',
  });
  const turn = await api.send(await api.newChat(), 'Note it.');
  await api.until(turn, { waitingFor: { kind: 'approval' } });

  clock.advance(2 * MINUTE_MS);
  await api.until(turn, { state: 'waiting' });
  const [approval] = (await api.get('approvals')).items;
  await api.post(`approvals/${approval.id}`, { decision: 'allow' });

  expect(await api.ended(turn)).toMatchObject({ state: 'answered' });
  expect(model.requests.map(({ toolResults }) => toolResults.length)).toEqual([0, 1, 1, 2]);
  expect(model.requests[3]?.toolResults[1]).toContain('note.txt');
});

test('a turn that goes on is told that an image which it had read is no longer shown', async () => {
  const clock = new ManualClock();
  const answers = [callTool('read_file', { path: 'receipt.png' }), OUTAGE, 'Done.'];
  const { api, model, workspace } = await testServer({ clock, script: () => answers.shift() ?? 'Done.' });
  writeFiles(workspace(), { 'receipt.png': PIXEL });
  await sitOut(api, clock, await api.send(await api.newChat(), 'Read the receipt.'));

  expect(JSON.stringify((await model.request(1)).body)).not.toContain('not kept');
  expect((await model.request(2)).toolResults).toEqual([
    expect.stringMatching(/^The image receipt.png:.*not kept/s),
  ]);
});

test('steps that overflowed the window go back shorter', async () => {
  const clock = new ManualClock();
  const tooLong = { status: 400, body: { error: { message: 'Too long', code: 'context_length_exceeded' } } };
  const { api, model, workspace } = await testServer({
    clock,
    files: bookWith('MODEL mock context=16000'),
    script({ toolResults }) {
      if (toolResults.join('').length > 25_000) return tooLong;
      return toolResults.length < 3 ? callTool('read_file', { path: 'long.txt' }) : 'Done.';
    },
  });
  writeFiles(workspace(), { 'long.txt': 'x'.repeat(10_000) });
  const turn = await api.send(await api.newChat(), 'Read it three times.');

  await sitOut(api, clock, turn);

  expect(await api.ended(turn)).toMatchObject({ state: 'answered', attempts: 2 });
  expect(model.requests.map(({ toolResults }) => toolResults.length)).toEqual([0, 1, 2, 3, 3]);
});

test('a chat that has outgrown the window keeps its beginning for several turns, so that it can be cached', async () => {
  const { api, model } = await testServer({ files: bookWith('MODEL mock context=3700') });
  const chat = await api.newChat();
  for (let number = 0; number < 70; number++) await api.ask(chat, `Message ${number}. ${'word '.repeat(12)}`);

  const beginnings = model.requests
    .slice(40)
    .map(({ body }) => JSON.stringify([body.tools, body.messages.slice(0, 2)]));
  expect(beginnings[0]).not.toContain('Message 0.');
  expect(new Set(beginnings).size).toBeLessThan(beginnings.length / 3);
});
