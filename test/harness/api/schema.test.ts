import fc from 'fast-check';
import { expect, test } from 'vitest';
import { basic, shaped } from '../../../src/harness/api/schema.ts';

const text = { type: 'string' };

test('alternatives at the root become one object, which requires what they all do', () => {
  const kind = (name: string) => ({ const: name });
  const schema = {
    $schema: 'http://json-schema.org/draft-07/schema#',
    oneOf: [
      { properties: { kind: kind('file'), path: text }, required: ['kind', 'path'] },
      { properties: { kind: kind('link'), url: { $ref: '#/oneOf/0/properties/path' } }, required: ['kind'] },
    ],
  };

  expect(shaped(schema)).toEqual({
    type: 'object',
    properties: { kind: { anyOf: [kind('file'), kind('link')] }, path: text, url: text },
    required: ['kind'],
  });
});

test('a plain schema keeps all that it says, and so does a property with the name of a keyword', () => {
  const schema = {
    type: 'object',
    properties: { $id: { ...text, pattern: '^a' }, anyOf: { $ref: '#/$defs/name' } },
    required: ['$id'],
    additionalProperties: false,
    $defs: { name: text },
  };
  expect(shaped(schema)).toEqual(schema);
});

test('the basic form has no references and no alternatives', () => {
  const node = {
    type: 'object',
    properties: { children: { type: 'array', items: { $ref: '#/$defs/node' } } },
  };
  const properties = {
    tree: { $ref: '#/$defs/node' },
    when: { description: 'A day', anyOf: [{ type: 'null' }, { ...text, format: 'date' }] },
  };

  expect(basic({ type: 'object', properties, $defs: { node } })).toEqual({
    type: 'object',
    properties: {
      tree: { type: 'object', properties: { children: { type: 'array', items: {} } } },
      when: { ...text, description: 'A day' },
    },
  });
});

test('references that double at each level stay small', () => {
  const level = (index: number) => {
    const next = { $ref: `#/properties/p${index + 1}` };
    return [`p${index}`, { type: 'object', properties: { left: next, right: next } }];
  };
  const schema = { properties: Object.fromEntries(Array.from({ length: 40 }, (_, index) => level(index))) };

  expect(JSON.stringify([shaped(schema), basic(schema)]).length).toBeLessThan(50_000);
});

test('whatever a server calls a schema becomes an object', () => {
  const key = fc.constantFrom(...'type properties items required enum anyOf allOf $ref $defs a'.split(' '));
  const word = fc.constantFrom(
    'object',
    'array',
    'a',
    '#',
    '#/properties/a',
    '#/$defs/a',
    '#/anyOf/0',
    null,
    1,
    true,
  );

  fc.assert(
    fc.property(fc.object({ key, values: [word], maxDepth: 4 }), (schema) => {
      for (const shape of [shaped(schema), basic(schema)]) expect(shape.type).toBe('object');
    }),
  );
});
