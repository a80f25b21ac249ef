import { expect, test } from 'vitest';
import { blocksOf } from '../../web/src/ui/blocks.ts';

test.for([
  [['One\n\n', 'Two\nlines\n\n\n', '# Three']],
  [['```js\na\n\nb\n```\n\n', 'After']],
  [['````md\n```\n\nStill inside\n````\n\n', '~~~\n\nNot closed yet\n\nat all']],
  [['1. Item\n\n   Its second paragraph\n\n', '2. Next']],
  [['```inline``` code\n\n', 'After']],
])('streaming Markdown is cut only between blocks: %j', ([blocks = []]) => {
  expect(blocksOf(blocks.join(''))).toEqual(blocks);
});
