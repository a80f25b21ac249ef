import { expect, test } from 'vitest';
import { docxOf, filler, pdfOf } from '../support/documents.ts';
import { callTool } from '../support/model.ts';
import { testServer } from '../support/server.ts';
import { describeInBrowser, expectAccessible } from './support.ts';
import { press, say, shows } from './user.ts';

describeInBrowser('knowledge', (open) => {
  test('an admin builds a handbook from uploads, and a member opens the page that it cites', async () => {
    const server = await testServer({
      script: ({ toolResults: [found] }) =>
        found
          ? `You get 25 days of leave ${found.split('\n')[0]}.`
          : callTool('knowledge_search', { query: 'leave' }),
    });
    await server.api.post('books', { name: 'Handbook', template: 'handbook' });

    const admin = await open(server, '/agents/handbook', { expectedErrors: /status of 4(00|09|22)/ });
    const documents = admin.getByRole('region', { name: 'Documents' });
    const row = (name: string) => documents.getByRole('listitem').filter({ hasText: name });
    const choose = async (button: string, files: Record<string, Uint8Array | string>) => {
      const [chooser] = await Promise.all([admin.waitForEvent('filechooser'), press(admin, button)]);
      const named = Object.entries(files);
      await chooser.setFiles(
        named.map(([name, content]) => ({ name, mimeType: 'text/html', buffer: Buffer.from(content) })),
      );
    };

    await admin.getByRole('link', { name: 'Book', exact: true }).click();
    await admin.getByRole('link', { name: 'Knowledge' }).click();
    await choose('Upload', {
      'staff rules.pdf': await pdfOf(filler(55), 'Everyone gets 25 days of leave.', filler(55)),
      'parking.docx': docxOf('Park in the yard.'),
      'scan.pdf': await pdfOf(''),
      'old.doc': 'x',
    });
    await shows(documents.getByRole('alert'), /"old.doc" was not saved.*Save it as DOCX/);
    await shows(row('scan.pdf'), /holds no text.*Unreadable/s);
    await shows(row('staff rules.pdf'), /Ready/);

    await choose('Upload', { 'parking.docx': docxOf('Park on the roof.') });
    await press(admin.getByRole('dialog'), 'Replace');
    await admin.getByLabel('Words to search for').fill('park');
    await shows(admin.getByRole('region', { name: 'Try a search' }), /parking.docx\s+Park on the roof/);
    await choose('Replace handbook-documents/parking.docx', { 'new.docx': docxOf('Park in the street.') });
    await shows(admin.getByRole('region', { name: 'Try a search' }), /Park in the street/);
    await expectAccessible(admin);

    await press(admin, 'Remove handbook-documents/scan.pdf');
    await press(admin.getByRole('dialog'), 'Remove');
    await expect.poll(() => documents.getByRole('listitem').count()).toBe(2);

    await server.api.post('users', { name: 'dana', role: 'member' });
    const { url: link } = await server.api.post('sign-in-links', { user: 'dana' });
    const member = await open(server, '/agents/handbook', { link });
    await say(member, 'How much leave do I get?');
    await press(member, 'handbook-documents/staff rules.pdf, page 2');

    const source = member.getByRole('dialog', { name: 'staff rules.pdf' });
    await shows(source, /Page 2 of 3.*Everyone gets 25 days of leave/s);
    await expectAccessible(member);
    await press(source, 'Later');
    await shows(source, /Page 3 of 3.*Section 0/s);
    await press(source, 'Show the original');
    await source.locator('canvas[aria-label="Page 3"][aria-busy=false]').waitFor();

    const [download] = await Promise.all([
      member.waitForEvent('download'),
      source.getByRole('link', { name: 'Download' }).click(),
    ]);
    expect(download.suggestedFilename()).toBe('staff rules.pdf');
  });
});
