import { expect, test } from 'vitest';
import { textlessProblem } from '../../src/documents/textless.ts';

test.each([
  [
    "We're sorry but shop doesn't work properly without JavaScript enabled. Please enable it to continue.",
    true,
  ],
  ['Our checkout works without JavaScript. Opening hours: 9 to 5.', false],
  ['Please enable JavaScript.\n\nAll systems are working', false],
])('whether %j is an empty shell: %s', (page, isShell) => {
  expect(textlessProblem('html', [page]) !== null).toBe(isShell);
});
