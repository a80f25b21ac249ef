import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callTool } from '../../support/model.ts';
import { writeFiles } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';

const at = (action: string, path: string) =>
  `/api/v1/agents/helper/workspace${action}?${new URLSearchParams({ path })}`;

test('a workspace is empty before the first turn, and then lists folders first, with what was remembered', async () => {
  const { api, workspace } = await testServer({
    script: ({ toolResults }) =>
      toolResults.length ? 'Noted' : callTool('memory_write', { text: 'Likes tea' }),
  });
  expect((await api.get(at('', ''))).items).toEqual([]);

  await api.ask(await api.newChat(), 'I like tea');
  writeFiles(workspace(), { 'notes/10.txt': 'ten', 'notes/9.txt': 'nine', 'notes/z/deep.txt': '' });

  expect((await api.get(at('', 'notes'))).items).toMatchObject([
    { name: 'z', kind: 'folder', size: null },
    { name: '9.txt', kind: 'file', size: 4 },
    { name: '10.txt' },
  ]);
  expect((await api.get('agents/helper/memory')).items).toMatchObject([{ text: 'Likes tea' }]);
});

test('a preview is the start of a text, cut between characters, and nothing of a binary', async () => {
  const { api, workspace } = await testServer();
  writeFiles(workspace(), {
    'long.txt': '€'.repeat(100_000),
    'a.png': new Uint8Array([0x89, 0x50, 0, 1]),
    empty: '',
  });

  expect(await api.get(at('/preview', 'long.txt'))).toMatchObject({ text: '€'.repeat(87_381), isCut: true });
  expect(await api.get(at('/preview', 'a.png'))).toEqual({
    text: null,
    size: 4,
    isCut: false,
    isImage: true,
  });
  expect((await api.get(at('/preview', 'empty'))).text).toBe('');
});

test('a download is never a page or a script', async () => {
  const { api, workspace } = await testServer();
  for (const name of ['page.html', 'app.js', 'picture.svg', 'a "ž"\r\nb.txt']) {
    writeFiles(workspace(), { [name]: '<script>1</script>' });
    const response = await api.fetch(at('/download', name));

    expect(await response.text()).toBe('<script>1</script>');
    expect(Object.fromEntries(response.headers)).toMatchObject({
      'content-type': 'application/octet-stream',
      'content-disposition': `attachment; filename*=UTF-8''${encodeURIComponent(name)}`,
      'content-security-policy': expect.stringContaining('sandbox'),
      'x-content-type-options': 'nosniff',
    });
  }
});

test('a link, a pipe or a path that leads out is refused', async () => {
  const { api, dir, workspace } = await testServer();
  writeFiles(workspace(), { 'a.txt': '' });
  symlinkSync(dir, join(workspace(), 'project'));
  execFileSync('mkfifo', [join(workspace(), 'pipe')]);

  const refusals = {
    '../../server.json': 403,
    [dir]: 403,
    project: 403,
    'project/agents/helper.book': 403,
    gone: 404,
    'a.txt/b': 404,
  };
  for (const [path, status] of Object.entries(refusals)) {
    for (const action of ['', '/preview', '/download']) {
      expect((await api.call('GET', at(action, path))).status, `${action} ${path}`).toBe(status);
    }
  }
  expect((await api.call('GET', at('/download', 'pipe'))).status).toBe(400);
});
