import { describe, expect, test } from 'vitest';
import type { OfferedTool } from '../../../src/harness/contract.ts';
import { noteTool } from '../rig.ts';
import { ANSWERED } from './agent.ts';
import { anthropic } from './vendors/anthropic.ts';
import { deepSeek, mistral, openRouter, vllm } from './vendors/chat-dialects.ts';
import { gemini } from './vendors/gemini.ts';
import { ollama } from './vendors/ollama.ts';
import { openAi } from './vendors/openai.ts';
import { IMAGE, objectsOf, THOUGHT, vendorServer } from './vendors/vendor.ts';

const note = (text: string) => ({ name: 'note_down', input: { note: text } });

const camera: OfferedTool = {
  name: 'photograph',
  description: 'Takes a picture.',
  inputSchema: { type: 'object' },
  call: async () => ({ text: 'A cat.', isError: false, images: [IMAGE] }),
};

/** For each of these, some provider refuses a whole request. */
const AWKWARD_SCHEMAS = [
  { oneOf: [{ properties: { id: { type: 'string' } } }, { properties: { name: { type: 'string' } } }] },
  { $ref: '#/$defs/query', $defs: { query: { type: 'object', properties: { text: { type: 'string' } } } } },
  { type: 'object', properties: { tags: { type: 'array' }, extra: true } },
  { type: 'object', properties: { from: { type: 'string' }, to: { $ref: '#/properties/from' } } },
  { type: 'object', properties: { size: { enum: ['smallest', 1, true] } } },
  { type: 'object', properties: { next: { $ref: '#' }, lost: { $ref: '#/$defs/lost' } } },
  {},
];

describe.each([openAi, anthropic, openRouter, gemini, mistral, deepSeek, ollama, vllm])('$name', (vendor) => {
  test('thinks, calls tools side by side, and is given its thinking back', async () => {
    const teas = ['green', 'black', 'white', 'red'];
    const { agent, accepted, refused } = await vendorServer(vendor, teas.map(note), 'All noted.');
    const notes: unknown[] = [];
    const { outcome, reply, all } = await agent({ thinking: 'high' }).ask('Go', {
      tools: [noteTool(notes)],
      history: [
        { role: 'user', text: 'Hello' },
        { role: 'agent', text: 'Hi' },
      ],
    });

    expect({ outcome, reply, refused }).toEqual({ outcome: ANSWERED, reply: 'All noted.', refused: [] });
    expect(notes).toEqual(teas.map((tea) => ({ note: tea })));
    expect(all('thinking')).toEqual(Array(2).fill({ type: 'thinking', text: THOUGHT }));
    expect(all('warning')).toEqual([]);
    expect(accepted[1]).toMatchObject(vendor.expected.thinkingHigh);
    expect(objectsOf(accepted[1])).toContainEqual(expect.objectContaining(vendor.expected.thought));
    expect(JSON.stringify(accepted[1]).match(/Noted as entry 4711/g)).toHaveLength(4);
  });

  test('has each call counted before its tools run, with the cached tokens apart', async () => {
    const { agent } = await vendorServer(vendor, [note('tea')], 'Noted.');
    const seen: unknown[] = [];
    await agent().ask('Go', {
      tools: [noteTool(seen)],
      emit: (event) => event.type === 'usage' && seen.push(event),
    });

    const usage = {
      inputTokens: 100,
      outputTokens: 30,
      costUsd: vendor === openRouter ? 0.002 : null,
      ...(vendor !== ollama && { cachedTokens: 40 }),
      ...(vendor === anthropic && { cacheWriteTokens: 10 }),
    };
    expect(seen).toMatchObject([usage, { note: 'tea' }, usage]);
  });

  test("is shown a tool's image", async () => {
    const { agent, accepted, refused } = await vendorServer(
      vendor,
      [{ name: camera.name, input: {} }],
      'A cat.',
    );
    const { outcome } = await agent().ask('Look', { tools: [camera] });

    expect({ outcome, refused }).toEqual({ outcome: ANSWERED, refused: [] });
    expect(objectsOf(accepted[1])).toContainEqual(expect.objectContaining(vendor.expected.image));
  });

  test('takes every tool, however its schema is written', async () => {
    const { agent, accepted, refused } = await vendorServer(vendor, 'Hi.');
    const tools = AWKWARD_SCHEMAS.map((inputSchema, index) => ({
      ...camera,
      name: `awkward_${index}`,
      inputSchema,
    }));
    const { outcome, all } = await agent().ask('Hi', { tools });

    expect({ outcome, refused, warnings: all('warning') }).toEqual({
      outcome: ANSWERED,
      refused: [],
      warnings: [],
    });
    expect(JSON.stringify(accepted[0])).toContain('smallest');
    expect(JSON.stringify(accepted[0]).match(/awkward_\d/g)).toHaveLength(tools.length);
  });

  test('takes a history in which a message got no reply, or a reply came unasked', async () => {
    const { agent, refused } = await vendorServer(vendor, 'Hi.');
    const roles = ['agent', 'user', 'user', 'agent', 'agent', 'user'] as const;
    const history = [
      ...roles.map((role) => ({ role, text: 'Words' })),
      { role: 'agent' as const, text: ' ' },
    ];

    expect((await agent().ask('Hi', { history })).outcome).toEqual(ANSWERED);
    expect(refused).toEqual([]);
  });

  test('is asked again after a brief 429, and no tool runs twice', async () => {
    const busy = { ...vendor.error(429, 'Rate limit reached'), headers: { 'retry-after': '2' } };
    const { agent, accepted } = await vendorServer(vendor, [note('tea')], busy, busy, 'Noted.');
    const notes: unknown[] = [];
    const { ask, waitsMs } = agent();

    expect(await ask('Go', { tools: [noteTool(notes)] })).toMatchObject({
      outcome: ANSWERED,
      reply: 'Noted.',
    });
    expect({ notes, waitsMs }).toEqual({ notes: [{ note: 'tea' }], waitsMs: [2000, 2000] });
    expect(accepted[3]).toEqual(accepted[1]);
  });

  test("goes on from an earlier attempt's calls", async () => {
    const { agent, accepted } = await vendorServer(vendor, [note('milk')], 'Both noted.');
    const finishedCalls = [{ ...note('tea'), text: 'Noted as entry 17.', isError: false }];
    const { outcome, all } = await agent({ thinking: 'high' }).ask('Go', {
      tools: [noteTool([])],
      finishedCalls,
    });

    expect({ outcome, warnings: all('warning') }).toEqual({ outcome: ANSWERED, warnings: [] });
    expect(JSON.stringify(accepted[1]).match(/Noted as entry \d+/g)).toEqual([
      'Noted as entry 17',
      'Noted as entry 4711',
    ]);
  });

  test('has its own reason quoted', async () => {
    const { agent } = await vendorServer(
      vendor,
      vendor.error(400, 'This model is not offered in your region.'),
    );

    expect((await agent().ask()).failure).toMatchObject({
      kind: 'misconfigured',
      message: expect.stringMatching(/answered 400: [^{]*This model is not offered in your region\. /),
    });
  });

  test('is not believed when its stream ends early', async () => {
    const whole = vendor.stream('Half of it');
    const raw = whole.slice(0, whole.indexOf('\n', whole.indexOf(THOUGHT)) + 1);
    const { agent } = await vendorServer(vendor, { raw: `${raw}\n` });

    expect((await agent().ask()).failure).toMatchObject({
      kind: 'crash',
      message: expect.stringContaining('broke off'),
    });
  });
});
