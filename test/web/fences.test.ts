import { expect, test } from 'vitest';
import { fenced } from '../../src/base/fenced.ts';
import { stretchesOf } from '../../web/src/pages/chat/fences.ts';

test("a person's message is cut at its code blocks, and loses nothing else", () => {
  const code = '```\n<b>2</b>';
  expect(stretchesOf(`Line 2:\n${fenced(code)}\nKeep **it**.\n\`\`\`js\nnever closed`)).toEqual([
    { text: 'Line 2:', isCode: false },
    { text: code, isCode: true },
    { text: 'Keep **it**.\n```js\nnever closed', isCode: false },
  ]);
});
