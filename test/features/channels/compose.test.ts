import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compose } from '../../../src/features/channels/telegram/compose.ts';
import { faultInText, liveWordsIn } from '../../support/telegram-rules.ts';

const textsOf = (text: string) =>
  compose({ id: '1', title: '', text, files: [], buttons: [] }).flatMap((part) =>
    'text' in part ? part : [],
  );

test("Markdown becomes Telegram's own styles", () => {
  const markdown =
    '# Plan\n\n1. **Ask** [us](https://a.test/b)\n   - [x] `now`\n\n> <b>a_b</b>\n\n|k|value|\n|-|-|\n|long|1|\n\n[him](tg://user?id=1) /usr/bin';
  const [{ text, entities } = { text: '', entities: [] }] = textsOf(markdown);

  expect(text).toBe('Plan\n\n1. Ask us\n   ☑ now\n\n<b>a_b</b>\n\nk     value\nlong  1\n\nhim /usr/bin');
  expect(
    entities.map(({ type, offset, length }) => `${type} ${text.slice(offset, offset + length)}`),
  ).toEqual([
    'bold Plan',
    'bold Ask',
    'text_link us',
    'code now',
    'blockquote <b>a_b</b>',
    'pre k     value\nlong  1',
  ]);
});

test('a long block of code is cut between lines, and stays code', () => {
  const lines = Array.from({ length: 600 }, (_, at) => `  line(${at});`);
  const parts = textsOf(`\`\`\`js\n${lines.join('\n')}\n\`\`\``);

  expect(parts.flatMap(({ text }) => text.split('\n'))).toEqual(lines);
  for (const { text, entities } of parts) {
    expect(entities).toEqual([{ type: 'pre', language: 'js', offset: 0, length: text.length }]);
  }
});

test('whatever an agent writes is taken by Telegram, and mentions nobody and runs no command', () => {
  const pieces = [
    '@all ',
    '/ban ',
    '@**ev**ery ',
    '**b** ',
    '`',
    '```\n',
    '> ',
    '\n\n',
    '🙂',
    'word ',
    'x'.repeat(40),
  ];
  const links = [
    '[/kick](https://a.test) ',
    '[a](http://localhost/@b) ',
    '[https://a.test/@c](https://a.test/@c) ',
  ];
  const run = fc.tuple(fc.constantFrom(...pieces, ...links), fc.constantFrom(1, 2, 120));

  const property = fc.property(fc.array(run, { maxLength: 6 }), (runs) => {
    for (const { text, entities } of textsOf(runs.map(([piece, times]) => piece.repeat(times)).join(''))) {
      expect(faultInText(text, entities)).toBeUndefined();
      expect(
        liveWordsIn(
          text.replace(/https:\S+/g, (url) => 'u'.repeat(url.length)),
          entities,
        ),
      ).toEqual([]);
    }
  });
  fc.assert(property, { seed: 21, numRuns: 80 });
});
