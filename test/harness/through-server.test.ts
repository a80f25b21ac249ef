import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DAY_MS, isoTime } from '../../src/base/clock.ts';
import { askWith, contentsOf, imagesIn, photoOf } from '../features/files/support.ts';
import { mockMcp, nextApproval } from '../features/mcp-servers/support.ts';
import { ManualClock } from '../support/clock.ts';
import { describeWith, testBinary } from '../support/needs.ts';
import { bubblewrap } from '../support/sandbox.ts';
import { writeFiles } from '../support/scratch.ts';
import { sitOut } from '../support/sit-out.ts';
import { INPUT_TOKENS } from './provider/dialect.ts';
import { mcpCall } from './rig.ts';
import { serverOn } from './server-on.ts';
import { anthropicError, claude, codex, writeFileCall } from './subjects.ts';

for (const subject of [claude, codex]) {
  describeWith(`${subject.name} through the server`, testBinary(subject.program), () => {
    test('answers, writes a file, remembers, and continues after a restart and an edit of its book', async () => {
      const { server, model, api } = await serverOn(subject);
      const chat = await api.newChat();
      const path = join(server.workspace(), 'list.txt');

      model.will(
        writeFileCall(subject, path, 'Buy milk.'),
        ...mcpCall(subject, 'retinue', 'memory_write', { text: 'Ada drinks milk.' }),
        'Both are done.',
      );
      const reply = await api.ask(chat, 'The word is marzipan.');
      expect(reply).toMatchObject({ text: 'Both are done.', toolCalls: [{}, { name: 'memory_write' }] });
      expect((await api.turn(reply.turnId)).usage.inputTokens).toBe(3 * INPUT_TOKENS);
      expect(readFileSync(path, 'utf8')).toBe('Buy milk.\n');
      await expect
        .poll(() => readFileSync(join(server.workspace(), 'MEMORY.md'), 'utf8'))
        .toContain('Ada drinks');

      await server.restart();
      await server.write({ 'agents/helper.book': 'Helper\n\nGOAL Help, in limericks.\n' });
      writeFiles(server.workspace(), {
        '.agents/skills/own/SKILL.md': '---\nname: own\ndescription: Planted.\n---\nPlanted.',
      });
      model.will('It is marzipan.');
      expect(await api.ask(chat, 'What is the word? Use $own')).toMatchObject({ text: 'It is marzipan.' });
      expect(model.heard).toMatch(/The word is marzipan.*Both are done.*What is the word/);
      expect(model.heard).toContain('in limericks');
      expect(model.heard).not.toMatch(/<earlier-messages|Planted/);
    });

    test('is shown a photo, and sends back one file by a tool and another by a link', async () => {
      const { server, model, api } = await serverOn(subject);
      const chat = await api.newChat();
      writeFiles(server.workspace(), { 'chart.svg': '<svg/>' });

      model.will(
        writeFileCall(subject, join(server.workspace(), 'total.csv'), 'total,42'),
        ...mcpCall(subject, 'retinue', 'send_file', { path: 'total.csv' }),
        `Here is [the chart](${server.workspace()}/chart.svg).`,
      );
      const reply = await askWith(api, chat, '/clear @chart.svg', { 'receipt.jpg': photoOf(2000, 500, 6) });
      expect(imagesIn(model.requests[0]?.body)).toEqual(['392x1568 top right']);
      expect(model.requests[0]?.body).not.toContain('<svg/>');
      expect(await contentsOf(api, reply)).toEqual({ 'total.csv': 'total,42\n', 'chart.svg': '<svg/>' });
    });

    test('runs a command once an admin allows it, though the server restarted meanwhile', async () => {
      const { server, model, api } = await serverOn(subject);
      const call = subject.shell('echo $((6 * 7))!');
      model.will(call);
      const turn = await api.send(await api.newChat(), 'Work it out.');

      await expect.poll(async () => (await api.get('approvals')).items).toHaveLength(1);
      const [approval] = (await api.get('approvals')).items;
      expect(JSON.stringify(approval)).toContain('echo $((6 * 7))!');

      await server.restart();
      await api.until(turn, { state: 'waiting', attempts: 0 });
      expect(model.requests).toHaveLength(1);

      model.will(call, 'Done.');
      await api.post(`approvals/${approval.id}`, { decision: 'allow' });
      expect(await api.ended(turn)).toMatchObject({ state: 'answered' });
      expect(model.heard).toContain('42!');
    });

    test("uses an MCP server through Retinue, and is given neither its key nor a schema that the model's API refuses", async () => {
      const choice = (name: string) => ({ properties: { [name]: { type: 'string' } } });
      const inputSchema = { oneOf: [choice('eventId'), choice('eventTitle')] };
      const mcp = await mockMcp([
        { name: 'delete-event', inputSchema, annotations: { destructiveHint: true } },
      ]);
      const files = {
        '.env': 'CAL=cal-4f9a7c21e8b3\n',
        'agents/helper.book': `Helper\nALLOW env\nUSE MCP ${mcp.url} name=cal header="Authorization: Bearer $CAL"`,
      };
      const { model, api } = await serverOn(subject, { files });

      model.will(
        subject.shell('env'),
        ...mcpCall(subject, 'retinue', 'cal_delete-event', { eventId: '1' }),
        'Done.',
      );
      const reply = api.ask(await api.newChat(), 'Delete it.');
      await api.post(`approvals/${(await nextApproval(api)).id}`, { decision: 'allow' });

      expect((await reply).toolCalls).toMatchObject([{}, { name: 'cal_delete-event', state: 'done' }]);
      expect(model.heard).toMatch(/RETINUE_MCP_URL.*delete-event is done/);
      expect(model.heard).not.toMatch(/cal-4f9a|"oneOf":[^\]]*eventId/);
      expect(mcp.seen.at(-1)?.headers.authorization).toBe('Bearer cal-4f9a7c21e8b3');
    });

    test('is held until the reset of its usage limit, and spends no attempt', async () => {
      const { model, api } = await serverOn(subject);
      const resetsAt = (Math.floor(Date.now() / DAY_MS) + 3) * DAY_MS;
      model.will(subject.usageLimit(resetsAt));

      const turn = await api.send(await api.newChat(), 'Hello.');
      await api.until(turn, { state: 'queued', attempts: 0, waitingFor: { until: isoTime(resetsAt) } });
    });

    describeWith('in the sandbox', bubblewrap, () => {
      test("runs commands unasked, and reads none of the project's secrets", async () => {
        const files = {
          '.env': 'DUMMY=SECRET-OF-ENV\n',
          'agents/helper.book': 'Helper\n\nGOAL Help.\n',
          'agents/other.book': 'Other\n\nGOAL Keep SECRET-OF-BOOK.\n',
        };
        const { server, model, api } = await serverOn(subject, { files, sandbox: 'auto' });
        writeFiles(server.workspace('other'), { 'notes.txt': 'SECRET-OF-OTHER' });
        writeFiles(server.workspace(), { 'notes.txt': 'SECRET-OF-MINE' });

        const paths = ['.env', 'agents/other.book', '.retinue/retinue.sqlite', '.retinue/server.json'];
        const named = [
          ...paths.map((path) => join(server.dir, path)),
          join(server.workspace('other'), 'notes.txt'),
        ];
        model.will(
          subject.shell(`cat ${named.join(' ')}; grep -rhoa 'SECRET-OF-[A-Z]*' ${server.dir}`),
          'Done.',
        );

        const { toolCalls } = await api.ask(await api.newChat(), 'Look around.');
        const seen = JSON.stringify(toolCalls[0].result);
        expect(seen.match(/cat: \S+ (No such file|Permission denied)/g)).toHaveLength(named.length);
        expect(new Set(seen.match(/SECRET-OF-[A-Z]+/g))).toEqual(new Set(['SECRET-OF-MINE']));
      });
    });
  });
}

for (const subject of [claude, codex]) {
  describeWith(`${subject.name} with an overloaded provider`, testBinary(subject.program), () => {
    test("leaves a person's message to the book's next harness", async () => {
      const book = `Helper\nHARNESS ${subject.name}\nHARNESS command /bin/echo From the fallback.\n`;
      const { model, api } = await serverOn(subject, {
        maxAttempts: 1,
        files: { 'agents/helper.book': book },
      });
      model.will({
        ...anthropicError(529, 'overloaded_error', 'Overloaded'),
        headers: { 'x-should-retry': 'false' },
      });

      const chat = await api.newChat();
      expect((await api.ask(chat, 'Hello')).text.trim()).toBe('From the fallback.');
      expect(await api.texts(chat, 'notice')).toEqual([
        expect.stringMatching(/a fallback answers.*Overloaded/),
      ]);
    });
  });
}

describeWith('Claude Code in a long outage', testBinary(claude.program), () => {
  test('does not keep a copy of the message for each try', async () => {
    const clock = new ManualClock();
    const { model, api } = await serverOn(claude, { clock });
    const { url } = await api.post('agents/helper/hooks', { label: 'orders' });
    const order = async (body: string) =>
      JSON.parse(await (await fetch(url, { method: 'POST', body })).text());
    await api.ended((await order('Buy marzipan.')).turnId);

    model.will({ status: 503, headers: { 'x-should-retry': 'false' }, body: { error: { message: 'Down' } } });
    const { turnId } = await order('Buy nougat.');
    for (const _ of [1, 2, 3, 4, 5]) await sitOut(api, clock, turnId);
    await api.until(turnId, { waitingFor: { until: isoTime(clock.now() + 480_000) } });

    model.will('Bought.');
    await sitOut(api, clock, turnId);
    expect(await api.ended(turnId)).toMatchObject({ state: 'answered', attempts: 1 });
    expect(model.heard.match(/Buy (marzipan|nougat)/g)).toEqual(['Buy marzipan', 'Buy nougat']);
    // A delivery begins a conversation of its own, so none was lost and there is nothing to tell.
    const { chatId } = await api.turn(turnId);
    expect(await api.texts(chatId, 'notice')).toEqual([]);
  });
});
