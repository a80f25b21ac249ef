import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { imagesIn, photoOf } from '../features/files/support.ts';
import { pdfOf, zipOf } from '../support/documents.ts';
import { callTool, type Script } from '../support/model.ts';
import { testServer } from '../support/server.ts';
import { describeInBrowser, expectAccessible } from './support.ts';
import { press, shows } from './user.ts';

const CHART = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 300 150"><script>fetch('/probe')</script>
<rect x="40" y="30" width="80" height="110" style="fill:teal"/><rect x="170" y="90" width="80" height="50" fill="orange"/></svg>`;
const CSV = 'Item,Cost\nTiles,120\n*Grout* | <b>grey</b>,55\n';

function workbookOf(rows: string[][]) {
  const cellsOf = (row: string[]) =>
    row.map((text) => `<c t="inlineStr"><is><t>${text}</t></is></c>`).join('');
  const leadsTo = (type: string, target: string) =>
    `<Relationships><Relationship Id="r" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/${type}" Target="${target}"/></Relationships>`;

  return Buffer.from(
    zipOf({
      '_rels/.rels': leadsTo('officeDocument', 'xl/workbook.xml'),
      'xl/workbook.xml': '<workbook xmlns:r="r"><sheets><sheet name="Costs" r:id="r"/></sheets></workbook>',
      'xl/_rels/workbook.xml.rels': leadsTo('worksheet', 'sheet.xml'),
      'xl/sheet.xml': `<worksheet><sheetData>${rows.map((row) => `<row>${cellsOf(row)}</row>`).join('')}</sheetData></worksheet>`,
    }),
  );
}

const accountant: Script = ({ prompt, toolResults }) =>
  [
    callTool('read_file', { path: /attachments\/[\w-]+\/costs\.xlsx/.exec(JSON.stringify(prompt))?.[0] }),
    callTool('write_file', { path: 'chart.svg', content: CHART }),
    callTool('write_file', { path: 'all costs.csv', content: CSV }),
    callTool('send_file', { path: 'chart.svg' }),
  ][toolResults.length] ?? 'Here are the chart and [the figures](<all costs.csv>).';

describeInBrowser('Files', (open) => {
  test('a member sends a photo, a spreadsheet and a PDF, and gets a chart and a CSV back', async () => {
    const server = await testServer({ script: accountant });
    await server.api.post('users', { name: 'dana', role: 'member' });
    const { url: link } = await server.api.post('sign-in-links', { user: 'dana' });
    const page = await open(server, '/agents/helper', { link });
    const requests: string[] = [];
    page.on('request', (request) => requests.push(request.url()));

    const given = {
      'receipt.jpg': photoOf(400, 300, 6),
      'costs.xlsx': workbookOf([
        ['Item', 'Cost'],
        ['Tiles', '120'],
      ]),
      'quote.pdf': Buffer.from(await pdfOf('A quote for tiling.', 'The terms.')),
    };
    await page.locator('[type=file]').setInputFiles(
      Object.entries(given).map(([name, buffer]) => ({
        name,
        buffer,
        mimeType: 'application/octet-stream',
      })),
    );
    await press(page, 'Send');

    const widthOf = (name: string) =>
      page.evaluate(`document.querySelector('main img[alt="${name}"]')?.naturalWidth`);
    await expect.poll(() => widthOf('chart.svg')).toBeGreaterThan(0);
    await expect.poll(() => widthOf('receipt.jpg')).toBe(300);
    expect(imagesIn(server.model.requests[0]?.body)).toEqual(['300x400 top right']);
    expect(server.model.requests[1]?.toolResults[0]).toContain('| Tiles | 120 |');
    await expectAccessible(page);

    const downloading = page.waitForEvent('download');
    await page.getByRole('link', { name: 'the figures' }).click();
    const download = await downloading;
    expect([download.suggestedFilename(), readFileSync(await download.path(), 'utf8')]).toEqual([
      'all costs.csv',
      CSV,
    ]);

    const dialog = page.getByRole('dialog');
    for (const [name, cells] of Object.entries({
      'all costs.csv': ['Tiles', '120', '*Grout* | <b>grey</b>', '55'],
      'costs.xlsx': ['Tiles', '120'],
    })) {
      await press(page, `Preview ${name}`);
      await expect.poll(() => dialog.getByRole('cell').allInnerTexts()).toEqual(cells);
      await press(dialog, 'Close');
    }

    await press(page, 'Preview quote.pdf');
    await press(dialog, 'Next page');
    await shows(dialog, 'Page 2 of 2');
    await dialog.locator('canvas[aria-busy=false]').waitFor();
    const hasInk = `(({ width, height }, context) => context.getImageData(0, 0, width, height).data.includes(0))(document.querySelector('canvas'), document.querySelector('canvas').getContext('2d'))`;
    expect(await page.evaluate(hasInk)).toBe(true);
    expect(requests.filter((url) => url.includes('probe'))).toEqual([]);
  });

  test('files wait through a visit to another page, and an upload that fails leaves no chat', async () => {
    const server = await testServer();
    const page = await open(server, '/agents/helper', { expectedErrors: /status of 413/ });
    await page
      .locator('[type=file]')
      .setInputFiles({ name: 'a.txt', mimeType: 'text/plain', buffer: Buffer.from('a') });
    await page.getByRole('link', { name: 'Settings' }).click();
    await page.getByLabel('Message', { exact: true }).waitFor({ state: 'detached' });
    await page.goBack();

    await page.route('**/attachments?*', (route) => route.fulfill({ status: 413 }), { times: 1 });
    await press(page, 'Send');
    await page.getByText('Not sent.').first().waitFor();
    expect((await server.api.get('agents/helper/chats')).items).toEqual([]);

    await press(page, 'Send');
    await page.getByRole('link', { name: 'Download a.txt' }).waitFor();
    expect((await server.api.get('agents/helper/chats')).items).toMatchObject([{ title: 'a.txt' }]);
  });
});
