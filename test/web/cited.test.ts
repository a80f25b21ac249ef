import { expect, test } from 'vitest';
import { citedIn } from '../../web/src/ui/cited.ts';

test.each<[string, string, number?]>([
  ['leave.pdf, page 3', 'leave.pdf', 3],
  ['leave.pdf (pp. 3-4), as hours.md says', 'leave.pdf', 3],
  ['Balance sheet 2024.xlsx, page 2', 'Balance sheet 2024.xlsx', 2],
  ['Balance sheet 2024 final.xlsx', 'Balance sheet 2024 final.xlsx'],
  ['Report, page 2.pdf', 'Report, page 2.pdf'],
  ['deck.pptx slide 4', 'deck.pptx', 4],
  ['https://example.com/terms, page 5, clause 2.1', 'https://example.com/terms', 5],
])('the citation %j names its document and page', (text, name, page) => {
  expect(citedIn(text)).toEqual({ name, page });
});
