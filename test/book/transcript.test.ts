import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readTranscript, writeTranscript } from '../../src/book/transcript.ts';

const EXCHANGE = [
  { speaker: 'User', text: 'Run this:\nSELECT *\nFROM users' },
  { speaker: 'Night Fixer', text: 'OK' },
];
const WRITTEN = 'MESSAGE @User\nRun this:\nSELECT *\nFROM users\n\nMESSAGE @Night Fixer\nOK\n';

test('ordinary messages are written with no escapes', () => {
  expect(writeTranscript(EXCHANGE)).toBe(WRITTEN);
});

test.each([
  ['CRLF', WRITTEN.replaceAll('\n', '\r\n')],
  ['CR', WRITTEN.replaceAll('\n', '\r')],
  ['a BOM and blank lines', `\uFEFF\n\n${WRITTEN.replaceAll('@User\n', '@User  \n\n')}\n\n`],
  ['the older header', WRITTEN.replace('MESSAGE @Night', 'ANSWER @Night')],
  ['lower-case headers', WRITTEN.replaceAll('MESSAGE', 'message')],
])('a transcript with %s reads the same', (_how, text) => {
  expect(readTranscript(text)).toEqual(EXCHANGE);
});

test('a header inside a code fence is text', () => {
  const text = '```\nMESSAGE @Agent\n\\MESSAGE @Agent\n```';

  expect(readTranscript(`MESSAGE @User\n${text}`)).toEqual([{ speaker: 'User', text }]);
});

test('text before the first header is refused rather than dropped', () => {
  expect(() => readTranscript('Hello\nMESSAGE @User\nHi')).toThrow('does not start with a header');
  expect(readTranscript(' \n')).toEqual([]);
});

test('any messages survive writing and reading', () => {
  const piece = fc.oneof(
    {
      weight: 4,
      arbitrary: fc.constantFrom(
        '\n',
        '\n',
        '\r',
        ' ',
        '\\',
        '```',
        '~~~',
        '`',
        'MESSAGE @Agent',
        'ANSWER @x',
        'OK',
        'SELECT *',
      ),
    },
    { weight: 1, arbitrary: fc.string({ unit: 'binary', maxLength: 4 }) },
  );
  const message = fc.record({
    speaker: fc.constantFrom('User', 'Agent', 'Paní Nováková'),
    text: fc.array(piece, { maxLength: 16, size: 'max' }).map((pieces) => pieces.join('')),
  });

  fc.assert(
    fc.property(fc.array(message, { maxLength: 4 }), (messages) => {
      expect(readTranscript(writeTranscript(messages))).toEqual(messages);
    }),
    { seed: 3, numRuns: 5000 },
  );
});
