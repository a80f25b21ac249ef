import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/base/package.ts';

test('every message that the troubleshooting page quotes is one that the product has', () => {
  const sources = ['src', 'web/src'].flatMap((folder) =>
    readdirSync(packagePath(folder), { recursive: true, encoding: 'utf8' })
      .filter((name) => /\.tsx?$/.test(name))
      .map((name) => readFileSync(packagePath(folder, name), 'utf8')),
  );

  const symptoms = readFileSync(packagePath('docs/troubleshooting.md'), 'utf8').match(
    /^\| `(?!retinue).+?` \|/gm,
  );
  const quotes = symptoms?.flatMap((cell) => cell.split('`').filter((_, at) => at % 2 === 1)) ?? [];
  const isGiven = (quote: string) =>
    sources.some((source) => quote.split('…').every((part) => source.includes(part.trim())));

  expect(quotes.length).toBeGreaterThan(20);
  expect(quotes.filter((quote) => !isGiven(quote))).toEqual([]);
});
