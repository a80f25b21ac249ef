import { expect, test } from 'vitest';
import { parseDefinition } from '../../src/book/stored-definition.ts';
import { define } from './project.ts';

const read = (stored: object) => parseDefinition(JSON.stringify(stored), 'agents/a.book');

test('a field that a stored definition lacks is as if the book did not mention it', () => {
  expect(read({ name: 'A', slug: 'a', instructions: 'You are A.' })).toEqual(define('A'));
  expect(read({ name: 'A', slug: 'a', model: { name: 'x' }, notify: [{ address: '$A' }] })).toMatchObject({
    model: { name: 'x', hasTools: true },
    notify: [{ always: false }],
  });
});

test('a whole definition is read as it was stored', () => {
  const definition = define(
    'A\nKNOWLEDGE https://a.example\nUSE MCP node x\nUSE MCP https://b.example header="X-A: $A" scope=a\nDENY TOOL b_c\nUSE PROJECT https://c.example/c\n' +
      'HARNESS api\nBUDGET $1 per day\nALLOW ls\nNOTIFY $A\nSCHEDULE every hour\nWHEN true\nLook.',
  );
  expect(read(definition)).toEqual(definition);
});

test('permissions that cannot be read are never taken for the default', () => {
  expect(() => read({ name: 'A', slug: 'a', permissions: 'none' })).toThrow(/agents\/a.book.*"permissions"/);
});
