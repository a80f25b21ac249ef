import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { DocumentReader } from '../../src/documents/reader.ts';
import { joinPassages, passagesOf } from '../../src/features/knowledge/passages.ts';
import { docxOf, pdfOf, zipOf } from '../support/documents.ts';

const reader = new DocumentReader();
afterAll(() => reader.close());

const TEXT = 'Žluťoučký kůň\n\nběží';

test.each<[string, Uint8Array, string?]>([
  ['a.md', Buffer.from(TEXT)],
  ['windows.txt', Buffer.from(`\uFEFF${TEXT.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['mac.txt', Buffer.from(TEXT.normalize('NFD').replace(' ', '\u00A0'))],
  ['a.HTML', Buffer.from('<style>p{}</style><script>x()</script><p>Žluťoučký kůň</p><p>b&#283;ží</p>')],
  ['/page', Buffer.from('<p>Žluťoučký kůň</p><p>běží</p>'), 'text/html'],
  [
    'old.htm',
    Buffer.from('<meta charset="windows-1250"><p>\x8Elu\x9Dou\xE8k\xFD k\xF9\xF2<p>b\xEC\x9E\xED', 'latin1'),
  ],
  ['a.docx', docxOf('Žluťoučký kůň', 'běží')],
])('%s gives its text', async (name, bytes, contentType) => {
  expect((await reader.read(bytes, name, { contentType })).pages).toEqual([TEXT]);
});

test('a PDF gives its pages, whatever it is called', async () => {
  expect(
    await reader.read(await pdfOf('One', 'Two'), '/download', { contentType: 'application/octet-stream' }),
  ).toEqual({
    format: 'pdf',
    pages: ['One', 'Two'],
  });
});

test.each<[string, () => Promise<Uint8Array> | Uint8Array, string]>([
  ['cut.pdf', async () => (await pdfOf('x')).slice(0, 100), 'no readable PDF'],
  ['scan.pdf', () => pdfOf(''), 'holds no text'],
  ['shell.html', () => Buffer.from('<div id="root"></div><script src="app.js"></script>'), 'JavaScript'],
  [
    'app.html',
    () => Buffer.from('<noscript>You need to enable JavaScript to run this app.</noscript><div></div>'),
    'holds no text',
  ],
  ['empty.docx', () => docxOf(''), 'holds no text'],
  [
    'scan.docx',
    () =>
      zipOf({ 'word/document.xml': '<w:document><w:p><w:drawing><pic:pic/></w:drawing></w:p></w:document>' }),
    'OCR',
  ],
  ['plain.docx', () => Buffer.from('x'), 'no readable DOCX'],
  ['old.doc', () => Buffer.from('x'), 'Save it as DOCX or PDF'],
  ['locked.xlsx', () => Buffer.from('d0cf11e0a1b11ae1', 'hex'), 'protected by a password'],
  ['/download', () => zipOf({ 'a.txt': 'x' }), 'It is an archive'],
  ['legacy.txt', () => Buffer.from('café', 'latin1'), 'Windows-1252'],
  ['program', () => Uint8Array.from([127, 69, 76, 70, 2, 1, 1, 0]), 'binary'],
])('%s is refused with its cause', async (name, bytes, cause) => {
  await expect(reader.read(await bytes(), name)).rejects.toThrow(cause);
});

test('passages are short, split no character, and add up to the text', () => {
  const piece = fc.tuple(fc.constantFrom('a', ' ', '\n', '\n# ', '. ', '😀'), fc.nat(900));

  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const text = pieces.map(([unit, times]) => unit.repeat(times)).join('');
      const texts = [...passagesOf([text])].map((passage) => passage.text);

      expect(texts.join('')).toBe(text);
      expect(texts.filter((part) => part.length > 1500 || /\p{Surrogate}/u.test(part))).toEqual([]);
    }),
    { seed: 4, numRuns: 200 },
  );
});

test.each([2, 150])(
  'each passage of a CSV with %i columns has its header, which the whole text has once',
  async (width) => {
    const row = (name: string) => Array.from({ length: width }, (_, at) => `${name} ${at}`).join();
    const csv = [row('Header'), ...Array.from({ length: 200 }, (_, at) => row(`Row ${at}`))].join('\n');
    const { pages } = await reader.read(Buffer.from(csv), 'stock.csv');
    const passages = [...passagesOf(pages)];

    expect(passages.length).toBeGreaterThan(2);
    expect(passages.filter(({ text }) => !text.startsWith('| Header 0 | Header 1 |'))).toEqual([]);
    expect(joinPassages(passages)).toBe(pages[0]);
  },
);
