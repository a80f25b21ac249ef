import { expect, test } from 'vitest';
import { Ranking } from '../../src/db/ranking.ts';
import { type Collection, retrieve } from '../../src/db/retrieval.ts';
import { termsOf, wordsOf } from '../../src/db/terms.ts';

const ranked = (query: string, ...texts: string[]) =>
  new Ranking(texts, (text) => text).byQuery(query).best();

test.each([
  ['a stem', 'connecting', 'The connections of the pipes', 'The consequences of the leak'],
  ['no rough root in English', 'internal', 'The internals of the pump', 'The internet of things'],
  ['a Czech ending', 'dovolenou', 'Dovolená trvá pět týdnů', 'Smlouva trvá rok'],
  ['Japanese', '事務所はどこ', '東京の事務所は九時に開きます', '大阪の店'],
  ['a name that looks like a pronoun', 'Who runs IT?', 'Ask the IT desk', 'Who is the cook?'],
  ['a query of function words alone', 'the who', 'The Who', 'Queen'],
])('only the text that shares %s is found', (_, query, right, wrong) => {
  expect(ranked(query, wrong, right)).toEqual([right]);
});

test.each([
  ['repeats the word', 'tax', 'tax rates tax', 'tax rates rise'],
  ['is shorter', 'tax', 'tax rates', 'tax rates rise again next year'],
  ['has the words side by side', 'sick leave', 'paid sick leave', 'leave paid sick'],
])('a text that %s comes first', (_, query, first, second) => {
  expect(ranked(query, second, first)).toEqual([first, second]);
});

test('words too common to list are still found together, and where they are repeated', async () => {
  const texts = Array.from({ length: 9000 }, (_, at) => ['red', 'green', 'blue'][at % 3] ?? '');
  const both = texts.push('green red') - 1;
  const twice = texts.push('blue blue') - 1;
  const terms = texts.map((text) => termsOf(wordsOf(text)));

  const idsWith = (condition: string[][]) =>
    terms.flatMap((held, id) =>
      condition.every((any) => any.some((term) => held.includes(term))) ? id : [],
    );
  const collection: Collection = {
    census: async (asked) => ({
      size: texts.length,
      counts: new Map(asked.map((term) => [term, idsWith([[term]]).length])),
    }),
    lists: async (conditions, most) => conditions.map((condition) => idsWith(condition).slice(0, most)),
  };

  expect((await retrieve(collection, 'red and green', 1)).ids).toEqual([both]);
  expect((await retrieve(collection, 'blue', 1)).ids).toEqual([twice]);
  expect((await retrieve(collection, 'red', 5)).ids).toHaveLength(5);
});
