import { PDFDocument, PDFName, PDFString } from 'pdf-lib';
import { afterAll, expect, test } from 'vitest';
import { formatted } from '../../src/documents/office/number-format.ts';
import { fromXlsx } from '../../src/documents/office/xlsx.ts';
import { DocumentReader } from '../../src/documents/reader.ts';
import { zipOf } from '../support/documents.ts';

const reader = new DocumentReader();
afterAll(() => reader.close());

/** The lines that have any text, of all pages. */
async function linesOf(bytes: Uint8Array | string, name: string) {
  const { pages } = await reader.read(Buffer.from(bytes), name, { url: 'https://example.com/a/' });
  return pages.flatMap((page) => page.split('\n')).filter((line) => line && !line.startsWith('| ---'));
}

/** Each is an id, a type and a target. */
const links = (...all: string[]) =>
  `<Relationships>${all.map((it) => it.replace(/(.+) (.+) (.+)/, '<Relationship Id="$1" Type="x/$2" Target="$3"/>')).join('')}</Relationships>`;

test('a DOCX keeps its headings, clause numbers, tables and notes, and drops what was struck out', async () => {
  const run = (text: string) => `<w:r><w:t>${text}</w:t></w:r>`;
  const p = (text: string, settings = '', more = '') =>
    `<w:p><w:pPr>${settings}</w:pPr>${run(text)}${more}</w:p>`;
  const clause = (text: string, depth = 0, list = 1) =>
    p(text, `<w:numPr><w:ilvl w:val="${depth}"/><w:numId w:val="${list}"/></w:numPr>`);
  const level = (depth: number, format: string, text: string) =>
    `<w:lvl w:ilvl="${depth}"><w:start w:val="1"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${text}"/></w:lvl>`;
  const row = (...cells: string[]) => `<w:tr>${cells.map((cell) => `<w:tc>${cell}</w:tc>`).join('')}</w:tr>`;

  const body = [
    clause('Rent'),
    p(
      'It is ',
      '',
      `<w:del>${run('900')}</w:del><w:ins>${run('950')}</w:ins><w:footnoteReference w:id="2"/>`,
    ),
    clause('Deposit'),
    clause('Amount', 1),
    clause('In cash', 2),
    clause('Return', 1),
    p('Notice', '<w:pStyle w:val="Nadpis1"/>'),
    clause('Form', 1),
    clause('Annex', 0, 2),
    `<w:tbl>${row(p('Room'), p('Key'))}${row(p('Attic'), p('A|1'))}${row('<w:tcPr><w:vMerge/></w:tcPr>', p('B'))}</w:tbl>`,
  ];
  const docx = zipOf({
    'word/document.xml': `<w:document><w:body>${body.join('')}</w:body></w:document>`,
    'word/_rels/document.xml.rels': links(
      'a numbering n.xml',
      'b styles s.xml',
      'c footnotes f.xml',
      'd header h.xml',
    ),
    'word/n.xml': `<w:numbering>
      <w:abstractNum w:abstractNumId="7">${level(0, 'decimal', '%1.')}${level(1, 'decimal', '%1.%2')}${level(2, 'lowerRoman', '(%3)')}</w:abstractNum>
      <w:num w:numId="1"><w:abstractNumId w:val="7"/></w:num>
      <w:num w:numId="2"><w:abstractNumId w:val="7"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>
    </w:numbering>`,
    'word/s.xml': `<w:styles><w:style w:styleId="Nadpis1"><w:name w:val="heading 1"/><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style></w:styles>`,
    'word/f.xml': `<w:footnotes><w:footnote w:id="0"><w:p/></w:footnote><w:footnote w:id="2">${p('In euros.')}</w:footnote></w:footnotes>`,
    'word/h.xml': `<w:hdr>${p('Draft &amp; private')}</w:hdr>`,
  });

  expect(await linesOf(docx, 'lease')).toEqual([
    ...[
      'Draft & private',
      '1. Rent',
      'It is 950[^2]',
      '2. Deposit',
      '2.1 Amount',
      '(i) In cash',
      '2.2 Return',
    ],
    ...[
      '# 3. Notice',
      '3.1 Form',
      '1. Annex',
      '| Room | Key |',
      '| Attic | A\\|1 |',
      '| Attic | B |',
      '[^2]: In euros.',
    ],
  ]);
});

test.each([
  ['', '2024-02-01'],
  ['date1904="1"', '2028-02-02'],
])('an XLSX names its sheets, keeps its columns, and gives dates as dates (%s)', async (settings, date) => {
  const text = (at: string, value: string) => `<c r="${at}" t="inlineStr"><is><t>${value}</t></is></c>`;
  const number = (at: string, value: number, style = 0) => `<c r="${at}" s="${style}"><v>${value}</v></c>`;

  const xlsx = zipOf({
    'xl/workbook.xml': `<workbook><workbookPr ${settings}/><sheets><sheet name="Staff" r:id="b"/><sheet name="Old" state="hidden" r:id="a"/></sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': links(
      'a worksheet 1.xml',
      'b worksheet /xl/2.xml',
      'c styles s.xml',
      'd sharedStrings t.xml',
    ),
    'xl/s.xml': `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts>
      <cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="9"/><xf numFmtId="164"/><xf numFmtId="18"/></cellXfs></styleSheet>`,
    'xl/t.xml': '<sst><si><r><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh></si></sst>',
    'xl/1.xml':
      '<x:worksheet><x:sheetData><x:row><x:c><x:f>1+2</x:f></x:c></x:row></x:sheetData></x:worksheet>',
    'xl/2.xml': `<worksheet><sheetData>
      <row r="1">${text('B1', 'As of spring')}</row>
      <row r="3">${text('B3', 'Office')}${text('C3', 'Since')}${text('D3', 'Share')}${text('AA3', 'Zip')}</row>
      <row r="4"><c r="B4" t="s"><v>0</v></c>${number('C4', 45323, 1)}${number('AA4', 1234, 3)}</row>
      <row r="5">${number('C5', 0.75, 4)}${number('D5', 0.25, 2)}${number('AA5', 0.1 + 0.2)}</row>
      </sheetData><mergeCells><mergeCell ref="B4:B5"/></mergeCells></worksheet>`,
  });

  expect(await linesOf(xlsx, 'staff.xlsx')).toEqual([
    ...[
      '## Sheet: Staff',
      'As of spring',
      '| Office | Since | Share | Zip |',
      `| 東京 | ${date} |  | 01234 |`,
    ],
    ...['| 東京 | 18:00 | 25% | 0.3 |', '## Sheet: Old (hidden)', '| =1+2 |'],
  ]);
});

test('a PPTX gives its slides in the order of the show, with titles, charts and notes', async () => {
  const shape = (role: string, text: string) =>
    `<p:sp><p:nvPr><p:ph type="${role}"/></p:nvPr><a:p><a:r><a:t>${text}</a:t></a:r></a:p></p:sp>`;
  const point = (name: string, value: string) =>
    `<c:${name}><c:pt idx="0"><c:v>${value}</c:v></c:pt></c:${name}>`;

  const pptx = zipOf({
    'ppt/presentation.xml':
      '<p:presentation><p:sldIdLst><p:sldId id="256" r:id="b"/><p:sldId r:id="a" id="257"/></p:sldIdLst></p:presentation>',
    'ppt/_rels/presentation.xml.rels': links('a slide slides/1.xml', 'b slide slides/2.xml'),
    'ppt/slides/1.xml':
      '<p:sld><p:graphicFrame><c:chart r:id="c"/></p:graphicFrame><p:pic><p:cNvPr descr="Our team"/></p:pic></p:sld>',
    'ppt/slides/_rels/1.xml.rels': links('c chart ../c.xml'),
    'ppt/c.xml': `<c:chartSpace><c:ser>${point('tx', 'Sales')}${point('cat', 'Q1')}${point('val', '40')}</c:ser></c:chartSpace>`,
    'ppt/slides/2.xml': `<p:sld>${shape('body', 'Ship in May')}${shape('ctrTitle', 'Roadmap')}${shape('sldNum', '1')}</p:sld>`,
    'ppt/slides/_rels/2.xml.rels': links('n notesSlide ../n.xml'),
    'ppt/n.xml': `<p:notes>${shape('body', 'Speak slowly')}</p:notes>`,
  });

  expect(await linesOf(pptx, 'deck.pptx')).toEqual([
    ...['## Slide 1: Roadmap', 'Ship in May', 'Notes: Speak slowly'],
    ...['## Slide 2', 'Chart', '| Category | Sales |', '| Q1 | 40 |', '(Picture: Our team)'],
  ]);
});

/** Draws each text, in this order, at a distance from the left and on a line of the page. */
async function drawn(...texts: [string, number, number][]) {
  const pdf = await PDFDocument.create();
  const page = pdf.addPage();
  for (const [text, x, line] of texts) page.drawText(text, { x, y: 800 - 12 * line, size: 10 });
  return pdf;
}

test('in a PDF, each cell of a table with no rules stays under its header', async () => {
  const pdf = await drawn(
    ['1.', 50, 0],
    ['Stock', 80, 0],
    ['2.', 50, 1],
    ['Counts', 80, 1],
    ['Place', 50, 3],
    ['Expected', 150, 3],
    ['Actual', 250, 3],
    ['A-12', 50, 5],
    ['450', 150, 5],
    ['D-22', 50, 7],
    ['156', 300, 7],
    ['The shelf by', 50, 9],
    ['the door', 50, 10],
    ['7', 150, 9],
    ['8', 310, 9],
    ['Yard', 50, 13],
    ['as many', 150, 12],
    ['as there', 150, 13],
    ['were', 150, 14],
    ['9', 310, 13],
  );

  expect(await linesOf(await pdf.save(), 'stock.pdf')).toEqual([
    ...['1. Stock', '2. Counts', '| Place | Expected | Actual |', '| A-12 | 450 |  |', '| D-22 |  | 156 |'],
    ...['| The shelf by the door | 7 | 8 |', '| Yard | as many as there were | 9 |'],
  ]);
});

test('a PDF is read column by column, with what was typed into its form, and names a page with no text', async () => {
  const lines = Array.from({ length: 24 }, (_, at): [string, number, number] => [
    `Line ${at}`,
    at < 12 ? 50 : 300,
    at % 12,
  ]);
  const pdf = await drawn(...lines);
  const field = pdf.getForm().createTextField('Name');
  field.setText('Dana');
  field.addToPage(pdf.getPage(0));
  pdf.addPage();

  expect(await linesOf(await pdf.save(), 'form.pdf')).toEqual([
    ...lines.map(([text]) => text),
    'Name: Dana',
    expect.stringContaining('This page has no text'),
  ]);
});

test('Japanese is read from a PDF whose font is not embedded', async () => {
  const pdf = await PDFDocument.create();
  const { context } = pdf;
  const { node } = pdf.addPage();
  const font = { Type: 'Font', BaseFont: 'HeiseiMin-W3' };
  const CIDSystemInfo = { Registry: PDFString.of('Adobe'), Ordering: PDFString.of('Japan1'), Supplement: 2 };
  const FontDescriptor = { Type: 'FontDescriptor', FontName: 'HeiseiMin-W3', Flags: 6 };
  const DescendantFonts = [{ ...font, Subtype: 'CIDFontType0', CIDSystemInfo, FontDescriptor }];

  const japanese = context.obj({ ...font, Subtype: 'Type0', Encoding: 'UniJIS-UCS2-H', DescendantFonts });
  node.setFontDictionary(PDFName.of('F1'), context.register(japanese));
  node.addContentStream(context.register(context.stream('BT /F1 12 Tf 50 700 Td <67714EAC> Tj ET')));

  expect(await linesOf(await pdf.save(), 'ja.pdf')).toEqual(['東京']);
});

test.each([
  'Item,Price\n"Tea\ngreen","1,50"\n',
  'Item;Price\r\nTea green;1,50\r\n;\r\n',
  '\uFEFFsep=|\nItem|Price|\n\nTea green|1,50|',
  'Item\tPrice\nTea green\t1,50',
  'Item, Price\nTea green, "1,50"',
])('the CSV %j is the same table', async (csv) => {
  expect(await linesOf(csv, 'prices.csv')).toEqual(['| Item | Price |', '| Tea green | 1,50 |']);
});

test('a web page becomes Markdown', async () => {
  const html = `<nav>Menu</nav><h2>Prices</h2><ul><li><a href="../tea">Tea</a></ul>
    <table><tr><td><h3>Layout</h3><table><caption>Per cup</caption><tr><th>Item<th>Small<th>Large
    <tr><td rowspan=2><b>Tea</b><td><td>3<tr><td colspan=2>free</table></table>`;

  expect(await linesOf(html, 'prices.html')).toEqual([
    ...['## Prices', '- [Tea](https://example.com/tea)', '### Layout', 'Per cup'],
    ...['| Item | Small | Large |', '| Tea |  | 3 |', '| Tea | free |  |'],
  ]);
});

test.each([
  ['$49<sup>99</sup>, 10<sup>&minus;<b>6</b></sup> and 2<sup>n + 1</sup>', ['$49^99, 10^−6 and 2^(n + 1)']],
  ['<del>$50</del><ins>$40</ins>', ['~~$50~~$40']],
  ['Was<s> $49<sup>99</sup> <strike>net</strike> </s>once', ['Was ~~$49^99 net~~ once']],
  ['<p style="text-decoration: line-through">Tea &amp;\ncake<p>Coffee', ['~~Tea & cake~~', 'Coffee']],
  ['10<span style="vertical-align:super">6</span>', ['10^6']],
  ['<del><h2>Pets</h2><table><tr><td>Dog<td>5</table></del>', ['## ~~Pets~~', '| ~~Dog~~ | ~~5~~ |']],
  [
    'Acme<sup>®</sup>, 1<sup>st</sup><sup></sup> in 2020<sup>[3]</sup><s>&nbsp;</s>',
    ['Acme®, 1st in 2020[3]'],
  ],
])('raised and struck-out text stays apart in %j', async (html, lines) => {
  expect(await linesOf(html, 'prices.html')).toEqual(lines);
});

test('a DOCX marks raised and struck-out text, whether a run or a style sets it', async () => {
  const run = (text: string, settings = '') => `<w:r><w:rPr>${settings}</w:rPr><w:t>${text}</w:t></w:r>`;
  const raised = '<w:vertAlign w:val="superscript"/>';
  const paragraphs = [
    `${run('10')}${run('1', raised)}${run('2', '<w:rStyle w:val="Up"/>')}<w:r><w:rPr>${raised}</w:rPr><w:footnoteReference w:id="2"/></w:r>`,
    run('No pe', '<w:strike/>') + run('ts ', '<w:dstrike/>') + run('Cats only', '<w:strike w:val="0"/>'),
    `<w:pPr><w:pStyle w:val="Void"/></w:pPr>${run('Old ')}${run('new', '<w:strike w:val="false"/>')}`,
    '<m:oMath><m:sSup><m:e><m:r><m:t>10</m:t></m:r></m:e><m:sup><m:r><m:t>6</m:t></m:r></m:sup></m:sSup></m:oMath>',
  ];
  const docx = zipOf({
    'word/document.xml': `<w:document><w:body><w:p>${paragraphs.join('</w:p><w:p>')}</w:p></w:body></w:document>`,
    'word/_rels/document.xml.rels': links('b styles s.xml'),
    'word/s.xml': `<w:styles><w:style w:styleId="Up"><w:rPr>${raised}</w:rPr></w:style>
      <w:style w:styleId="Void"><w:rPr><w:strike/></w:rPr></w:style></w:styles>`,
  });

  expect(await linesOf(docx, 'a.docx')).toEqual([
    '10^12[^2]',
    '~~No pets~~ Cats only',
    '~~Old~~ new',
    '10^6',
  ]);
});

test('a PPTX, an XLSX and a PDF mark them too', async () => {
  const run = (text: string, settings: string) => `<a:r><a:rPr ${settings}/><a:t>${text}</a:t></a:r>`;
  const pptx = zipOf({
    'ppt/presentation.xml': '<p:presentation><p:sldIdLst><p:sldId r:id="a"/></p:sldIdLst></p:presentation>',
    'ppt/_rels/presentation.xml.rels': links('a slide 1.xml'),
    'ppt/1.xml': `<p:sld><p:sp><a:p>${run('$50', 'strike="sngStrike"')}${run('$49', 'strike="noStrike" baseline="0"')}${run('99', 'baseline="30000"')}</a:p></p:sp></p:sld>`,
  });
  expect(await linesOf(pptx, 'a.pptx')).toEqual(['## Slide 1', '~~$50~~$49^99']);

  const xlsx = zipOf({
    'xl/workbook.xml': '<workbook><sheets><sheet name="A" r:id="a"/></sheets></workbook>',
    'xl/_rels/workbook.xml.rels': links('a worksheet 1.xml', 'c styles s.xml', 'd sharedStrings t.xml'),
    'xl/s.xml':
      '<styleSheet><fonts><font/><font><strike/></font></fonts><cellXfs><xf/><xf fontId="1"/></cellXfs></styleSheet>',
    'xl/t.xml': `<sst><si><r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>6</t></r></si>
      <si><r><t>Old</t></r><r><rPr/><t> new</t></r></si></sst>`,
    'xl/1.xml':
      '<worksheet><sheetData><row><c t="s"><v>0</v></c><c s="1"><v>50</v></c><c s="1" t="s"><v>1</v></c></row></sheetData></worksheet>',
  });
  expect(await linesOf(xlsx, 'a.xlsx')).toEqual(['## Sheet: A', '| 10^6 | ~~50~~ | ~~Old~~ new |']);

  const pdf = await drawn(['10', 50, 0], ['cells', 68, 0]);
  const page = pdf.addPage();
  page.drawText('10', { x: 50, y: 800, size: 10 });
  page.drawText('6', { x: 61.2, y: 804, size: 6 });
  page.drawText('cells', { x: 68, y: 800, size: 10 });
  expect(await linesOf(await pdf.save(), 'a.pdf')).toEqual(['10 cells', '10^6 cells']);
});

test.each([
  [-1200, '"$"#,##0.00;[Red]"$"#,##0.00', '-$1,200.00'],
  [-5, '#,##0;[Red](#,##0)', '(5)'],
  [0.285, '0%', '29%'],
  [1.005, '0.00', '1.01'],
  [-2.5, '0', '-3'],
  [0.1, '0.000000000000', '0.100000000000'],
])('%s in the format %s is read as %s', (number, format, shown) => {
  expect(formatted(number, format, false)).toBe(shown);
});

test('tables that stand one below another on a sheet keep their own headers', async () => {
  const cell = (it: string | number) =>
    typeof it === 'number' ? `<c><v>${it}</v></c>` : `<c t="inlineStr"><is><t>${it}</t></is></c>`;
  const rows = [
    ['Valid in', 2025],
    [],
    ['Item', 'Price'],
    ['Desk', 9],
    [],
    ['Lamp', 2],
    [],
    ['Weights'],
    ['Item', 'Kilos'],
    ['Desk', 30],
  ];
  const xlsx = zipOf({
    'xl/workbook.xml': '<workbook><sheets><sheet name="A" r:id="a"/></sheets></workbook>',
    'xl/_rels/workbook.xml.rels': links('a worksheet 1.xml'),
    'xl/1.xml': `<worksheet><sheetData>${rows.map((row) => `<row>${row.map(cell).join('')}</row>`).join('')}</sheetData></worksheet>`,
  });

  expect(fromXlsx(xlsx)[0]?.split('\n\n').slice(2)).toEqual([
    '| Item | Price |\n| --- | --- |\n| Desk | 9 |\n| Lamp | 2 |',
    'Weights',
    '| Item | Kilos |\n| --- | --- |\n| Desk | 30 |',
  ]);
});

test("a DOCX keeps its symbols, fractions and a chart's formats, and not what a style hides", async () => {
  const run = (text: string, settings = '') => `<w:r><w:rPr>${settings}</w:rPr><w:t>${text}</w:t></w:r>`;
  const symbol = (font: string, char: string) => `<w:r><w:sym w:font="${font}" w:char="${char}"/></w:r>`;
  const cache = (name: string, format: string, value: number) =>
    `<c:${name}><c:numCache><c:formatCode>${format}</c:formatCode><c:pt idx="0"><c:v>${value}</c:v></c:pt></c:numCache></c:${name}>`;
  const paragraphs = [
    symbol('Symbol', 'F0A3') +
      run('50 ') +
      symbol('Symbol', 'F06D') +
      run('g ') +
      symbol('Wingdings', 'F0FE') +
      symbol('Webdings', 'F021'),
    `<m:f><m:num>${run('1')}</m:num><m:den>${run('2')}</m:den></m:f>`,
    `<w:pPr><w:pStyle w:val="Key"/></w:pPr>${run('Answer: B')}${run('Shown', '<w:vanish w:val="0"/>')}`,
    run('Question') + run(' (B)', '<w:rStyle w:val="Key"/>'),
    '<w:drawing><c:chart r:id="c"/></w:drawing>',
  ];
  const docx = zipOf({
    'word/document.xml': `<w:document><w:body><w:p>${paragraphs.join('</w:p><w:p>')}</w:p></w:body></w:document>`,
    'word/_rels/document.xml.rels': links('b styles s.xml', 'c chart c.xml'),
    'word/s.xml': '<w:styles><w:style w:styleId="Key"><w:rPr><w:vanish/></w:rPr></w:style></w:styles>',
    'word/c.xml': `<c:chartSpace><c:ser>${cache('cat', 'mmm-yy', 45292)}${cache('val', '0%', 0.28)}</c:ser></c:chartSpace>`,
  });

  expect(await linesOf(docx, 'a.docx')).toEqual([
    ...['≤50 μg ☑(symbol)', '(1)/(2)', 'Shown', 'Question'],
    ...['Chart', '| Category | Value |', '| 2024-01 | 28% |'],
  ]);
});
