import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { OfferedTool } from '../../src/harness/contract.ts';
import { serveTools } from '../../src/harness/tool-server.ts';

const ADDRESS = 'http://127.0.0.1/mcp';

const echo: OfferedTool = {
  name: 'echo',
  description: 'Says it back',
  inputSchema: { type: 'object', properties: { word: { type: 'string' } } },
  call: async (input) => ({ text: JSON.stringify(input), isError: false }),
};

test.each(['legacy', 'auto'] as const)('a client in %s mode lists and calls the tools', async (mode) => {
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
  const fetch = (url: string | URL, init?: RequestInit) => serveTools(new Request(url, init), [echo]);
  await client.connect(new StreamableHTTPClientTransport(new URL(ADDRESS), { fetch }));
  onTestFinished(() => client.close());

  expect(client.getProtocolEra()).toBe(mode === 'auto' ? 'modern' : 'legacy');
  expect((await client.listTools()).tools).toMatchObject([{ name: 'echo', inputSchema: echo.inputSchema }]);
  expect(await client.callTool({ name: 'echo', arguments: { word: 'hi' } })).toMatchObject({
    content: [{ text: '{"word":"hi"}' }],
    isError: false,
  });
  expect(await client.callTool({ name: 'other' })).toMatchObject({ isError: true });
});

test('a call of hours keeps its response alive with progress and comments', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());

  const slow: OfferedTool = {
    ...echo,
    async call() {
      await new Promise(setImmediate);
      await vi.advanceTimersByTimeAsync(2 * 3600_000);
      return { text: 'at last', isError: false };
    },
  };
  const params = { name: 'echo', _meta: { progressToken: 7 } };
  const request = new Request(ADDRESS, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
  });
  const stream = await (await serveTools(request, [slow])).text();

  expect(stream.match(/notifications\/progress/g)).toHaveLength(480);
  expect(stream).toMatch(/^:/m);
  expect(stream).toContain('at last');
  expect(vi.getTimerCount()).toBe(0);
});
