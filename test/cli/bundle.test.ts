// The other tests run the source. These load the libraries that the bundle imports only when they are needed.
import { expect, onTestFinished, test } from 'vitest';
import { MCP_PROGRAM } from '../features/mcp-servers/program.ts';
import { agentProgram } from '../harness/acp/scripted.ts';
import { startProvider } from '../harness/provider/server.ts';
import { spawnServer } from '../support/cli.ts';
import { docxOf } from '../support/documents.ts';
import { scratch } from '../support/scratch.ts';

test('the built server reads DOCX and HTML, speaks to Anthropic and calls an MCP server', async () => {
  const model = await startProvider();
  onTestFinished(model.close);
  model.will(
    (asked) => ({ tool: asked.tools.find((name) => name.endsWith('shout')) ?? '', input: { word: 'hey' } }),
    'Done',
  );

  const dir = scratch({
    'agents/helper.book':
      'Helper\nHARNESS api\nMODEL anthropic/claude-x\nPERMISSIONS full\nUSE MCP node shout.mjs\nKNOWLEDGE hours.docx\nmenu.html',
    'agents/shout.mjs': MCP_PROGRAM,
    'agents/hours.docx': docxOf('We open at nine.'),
    'agents/menu.html': '<p>Quince &amp; tea</p>',
  });
  const { api } = await spawnServer({
    dir,
    env: { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: 'dummy' },
  });
  await expect
    .poll(() => api.get('agents/helper/knowledge'))
    .toMatchObject({ items: [{ state: 'ready' }, { state: 'ready' }] });

  expect((await api.ask(await api.newChat(), 'Shout')).text).toBe('Done');
  for (const words of ['We open at nine.', 'Quince & tea', 'HEY!']) expect(model.heard).toContain(words);
});

test('the built server speaks ACP', async () => {
  const dir = scratch({ 'agents/helper.book': `Helper\nHARNESS acp node ${agentProgram({}).join(' ')}` });
  const { api } = await spawnServer({ dir });

  expect((await api.ask(await api.newChat(), 'Hello')).text).toBe('OK');
});
