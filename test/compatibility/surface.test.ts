import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { describeRoutes } from '../../src/http/openapi.ts';
import type { Route } from '../../src/http/route.ts';
import { testServer } from '../support/server.ts';
import { breaksBetween, type Surface } from './breaks.ts';
import { readJson, releases } from './releases.ts';
import { surfaceOf } from './surface.ts';

test.each(releases())('all that %s offered is still there, and asks no more', async (release) => {
  const { api } = await testServer();

  expect(breaksBetween(readJson(release, 'surface.json'), await surfaceOf(api))).toEqual([]);
});

test('the snapshot takes in routes, commands, flags, variables, exports and keywords', async () => {
  const nothing = { commands: {}, names: {}, openapi: { paths: {}, components: { schemas: {} } } };
  const surface = await surfaceOf((await testServer()).api);

  expect(breaksBetween(nothing, surface)).toEqual([]);
  expect(breaksBetween(surface, nothing)).toEqual(
    expect.arrayContaining(
      [
        'POST /api/v1/chats/{}/messages',
        'retinue start',
        'variable RETINUE_PORT',
        'export startServer',
        'export StartOptions',
        'export ServerProcess.stop',
        'keyword GOALS',
      ].map((offer) => `Removed: ${offer}`),
    ),
  );
  expect(surface.commands['retinue restore']).toMatchObject({
    'argument 1': 'required',
    '--dir <value>': 'optional',
  });
});

describe('The comparison', () => {
  const [text, mood] = [z.string(), z.enum(['calm', 'wild'])];
  const body = z.object({ text, mood: mood.optional() });
  const item = z.object({ id: text, extra: z.json().optional() });
  const answerOf = (shape: z.ZodType) => z.object({ items: z.array(shape.meta({ id: 'Item' })) });

  type Change = Partial<Route & Pick<Surface, 'commands' | 'names'>>;
  const surface = ({
    commands = { go: { '--far': 'optional' } },
    names = { keyword: ['GOAL'] },
    ...rest
  }: Change) => {
    const base = { method: 'POST', path: '/a/:id', summary: '', access: 'member', handle() {} } as const;
    const openapi = describeRoutes([{ ...base, body, answer: answerOf(item), ...rest }]);
    return { commands, names, openapi } as Surface;
  };

  test.each<[string, Change]>([
    ['a keyword', { names: { keyword: ['GOAL', 'RULE'] } }],
    ['an optional flag', { commands: { go: { '--far': 'optional', '--fast': 'optional' } } }],
    [
      'a command with an argument',
      { commands: { go: { '--far': 'optional' }, put: { 'argument 1': 'required' } } },
    ],
    ['a new name for a part of a path', { path: '/a/:chat' }],
    ['an optional parameter', { query: z.object({ limit: text.optional() }) }],
    [
      'an optional object with a required field',
      { body: body.extend({ more: z.object({ text }).optional() }) },
    ],
    ['an input that becomes optional', { body: body.partial() }],
    ['an input that takes any text', { body: body.extend({ mood: text.optional() }) }],
    ['another form of body', { body: body.or(z.object({ file: text })) }],
    ['a field in an answer', { answer: answerOf(item.extend({ name: text })) }],
  ])('allows %s', (_, change) => {
    expect(breaksBetween(surface({}), surface(change))).toEqual([]);
  });

  const [IN, OUT] = ['POST /a/{} > body', 'POST /a/{} > answer 200 > items > []'];
  test.each<[string, Change]>([
    ['Removed: keyword GOAL', { names: {} }],
    ['Removed: go', { commands: {} }],
    ['Removed: go > --far', { commands: { go: {} } }],
    ['Newly required: go > --far', { commands: { go: { '--far': 'required' } } }],
    ['Removed: POST /a/{}', { method: 'PUT' }],
    ['Removed: POST /a/{} > answer 200', { status: 201 }],
    ['Newly required: POST /a/{} > query limit', { query: z.object({ limit: text }) }],
    [`Removed: ${IN} > mood`, { body: z.object({ text }) }],
    [`Newly required: ${IN} > mood`, { body: body.required() }],
    [`Newly required: ${IN} > name`, { body: body.extend({ name: text }) }],
    [
      `Removed: ${IN} > mood > (string) > "wild"`,
      { body: body.extend({ mood: z.literal('calm').optional() }) },
    ],
    [`Removed: ${IN} > text > (string) > any`, { body: body.extend({ text: mood }) }],
    [`Removed: ${OUT} > id`, { answer: answerOf(item.omit({ id: true })) }],
    [`Removed: ${OUT} > id > (always there)`, { answer: answerOf(item.partial()) }],
    [`Removed: ${OUT} > id > (string)`, { answer: answerOf(item.extend({ id: z.int() })) }],
  ])('reports %s', (message, change) => {
    expect(breaksBetween(surface({}), surface(change))).toEqual([message]);
  });
});
