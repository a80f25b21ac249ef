import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../src/base/clock.ts';
import { imagesIn, pngOf } from '../features/files/support.ts';
import { describeWith, testBinary } from '../support/needs.ts';
import { INPUT_TOKENS, OUTPUT_TOKENS } from './provider/dialect.ts';
import { stall } from './provider/server.ts';
import { mcpCall, PIXEL, rig, type Subject } from './rig.ts';

const ANSWERED = { type: 'answered' };

export const failure = (kind: string, more: object = {}) => ({ type: 'failed', failure: { kind, ...more } });

/** What every harness that keeps a process must do. Starts are slow, so each test takes several steps. */
export function conformance(subject: Subject) {
  describeWith(`${subject.name} conforms`, testBinary(subject.program), () => {
    test('streams warm turns on long instructions, uses our tools, and leaves no process', async () => {
      const { model, notes, tree, probe, open } = await rig(subject);
      expect(await probe()).toMatchObject({ usable: true });
      expect(model.requests).toEqual([]);

      const { session, ask } = open({ instructions: `FIRST-RULE ${'Be brief. '.repeat(5200)}LAST-RULE` });
      model.will('Hello there, Ada.');
      const first = await ask('My name is Ada.');
      expect(first).toMatchObject({ outcome: ANSWERED, reply: 'Hello there, Ada.' });
      expect(model.heard).toMatch(/FIRST-RULE.*LAST-RULE/);

      const started = tree.members();
      expect(session.isWarm).toBe(true);
      expect(commandLines(started)).not.toMatch(/FIRST-RULE|My name is Ada|turn-token/);

      model.will('You are Ada.');
      const second = await ask('Who am I?');
      expect(second).toMatchObject({ outcome: ANSWERED, reply: 'You are Ada.' });
      expect(model.heard).toMatch(/My name is Ada.*Hello there, Ada.*Who am I/);
      expect(tree.members()).toContain(started[0]);
      if (subject.reports?.usage !== false) {
        const total = (key: 'inputTokens' | 'outputTokens') =>
          second.all('usage').reduce((sum, usage) => sum + usage[key], 0);
        expect([total('inputTokens'), total('outputTokens')]).toEqual([INPUT_TOKENS, OUTPUT_TOKENS]);
      }

      model.will(
        ...mcpCall(subject, 'retinue', 'note_down', { note: 'milk' }),
        ...mcpCall(subject, 'retinue', 'my-camera_take-photo', {}),
        'Noted.',
      );
      const third = await ask('Note down milk.');
      expect(third).toMatchObject({ outcome: ANSWERED, reply: 'Noted.', actions: [] });
      expect(third.all('tool-start')).toEqual([]);
      expect(notes).toEqual([{ note: 'milk' }]);
      expect(model.heard).toMatch(/entry 4711.*Photo 815/);
      if (subject.reports?.images !== false) expect(model.heard).toContain(PIXEL);

      const data = pngOf(48, 32).toString('base64');
      model.will('A flag.');
      const fourth = await ask('What is this?', { images: [{ mediaType: 'image/png', data }] });
      expect(fourth).toMatchObject({ outcome: ANSWERED, reply: 'A flag.' });
      if (!subject.dropsImages) expect(imagesIn(model.heard)).toContain('48x32 top left');
      else
        expect(fourth.all('warning')).toMatchObject([
          { message: expect.stringContaining('only their paths') },
        ]);

      await session.close();
      expect(session.isWarm).toBe(false);
      expect(tree.members()).toEqual([]);
    });

    test('runs a command only once it is approved, and ends it at a cancel', async () => {
      const { model, workspace, tree, open } = await rig(subject);
      const { ask } = open();

      model.will(subject.shell('touch allowed.txt'), 'Done.');
      const allowed = await ask('Make a file.');
      expect(allowed).toMatchObject({
        outcome: ANSWERED,
        actions: [{ kind: 'command', command: 'touch allowed.txt' }],
      });
      expect(allowed.all('tool-end')).toMatchObject([
        { id: allowed.all('tool-start')[0]?.id, isError: false },
      ]);
      expect(existsSync(join(workspace, 'allowed.txt'))).toBe(true);

      model.will(subject.shell('touch denied.txt'), 'I may not.');
      const denied = await ask('Make another.', { approve: async () => ({ allowed: false, reason: 'No.' }) });
      expect(denied).toMatchObject({ outcome: ANSWERED, actions: [{ command: 'touch denied.txt' }] });
      expect(existsSync(join(workspace, 'denied.txt'))).toBe(false);

      const cancel = new AbortController();
      model.will(subject.shell('tail -f allowed.txt'), stall);
      const endless = ask('Watch the file.', { signal: cancel.signal });
      await expect.poll(() => commandLines(tree.members())).toMatch(/^tail -f/m);
      cancel.abort();
      expect((await endless).outcome).toEqual({ type: 'aborted' });
      expect(commandLines(tree.members())).not.toMatch(/^tail -f/m);
    });

    test('resumes after a kill with changed instructions, and reports a lost conversation', async () => {
      const { model, tree, open } = await rig(subject);
      const before = open({ instructions: 'Speak as OLD-PERSONA.' });
      model.will('I will remember.');
      await before.ask('The word is marzipan.');
      await before.ask('Keep it safe.');

      model.will(stall);
      const seen = model.requests.length;
      const cutOff = before.ask('Think hard.');
      await expect.poll(() => model.requests.length).toBeGreaterThan(seen);
      await tree.kill();
      expect((await cutOff).outcome).toMatchObject(failure('crash'));
      await before.session.close();

      const after = open({ instructions: 'Speak as NEW-PERSONA.' });
      model.will('It is marzipan.');
      expect(await after.ask('What is the word?')).toMatchObject({
        outcome: ANSWERED,
        reply: 'It is marzipan.',
      });
      expect(model.heard).toContain('The word is marzipan.');
      expect(model.heard).toContain('NEW-PERSONA');

      const cancel = new AbortController();
      model.will(() => {
        cancel.abort();
        return stall();
      });
      expect((await after.ask('Think again.', { signal: cancel.signal })).outcome).toEqual({
        type: 'aborted',
      });
      await model.requests.at(-1)?.closed;
      await after.session.close();

      const lost = await open().ask('Hello?', { conversationId: randomUUID() });
      expect(lost.outcome).toMatchObject(failure('conversation-lost'));
    });

    test('reports a 401 as a missing login, and not as a reply', async () => {
      const { model, open } = await rig(subject);
      model.will(subject.unauthorized);

      expect(await open().ask('Hello.')).toMatchObject({ outcome: failure('not-signed-in'), reply: '' });
    });

    test('reports a usage limit, and not as a reply', async () => {
      const { model, open } = await rig(subject);
      const retryAt = Math.round(Date.now() / HOUR_MS) * HOUR_MS + 3 * DAY_MS;
      model.will(subject.usageLimit(retryAt));

      const outcome = failure('usage-limit', subject.reports?.reset === false ? {} : { retryAt });
      expect(await open().ask('Hello.')).toMatchObject({ outcome, reply: '' });
    });
  });
}

/** One line a process, as `ps` shows it to every user. */
function commandLines(pids: number[]) {
  const read = (pid: number) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8').replace(/[\0\n]/g, ' ');
    } catch {
      return '';
    }
  };
  return pids.map(read).join('\n');
}
