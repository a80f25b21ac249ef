import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import type { McpCheck, McpServerView } from '../../api.ts';
import { SECOND_MS, sleep, systemClock } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { count } from '../../base/text.ts';
import type { McpServer } from '../../book/definition.ts';
import { loadLibrary } from '../../core/agents/library.ts';
import { type Client, withServer } from '../client.ts';
import { complain, say, sayTable } from '../terminal.ts';

const PATH = '/api/v1/mcp-servers';
const WAIT_STEP_MS = SECOND_MS / 2;

/** From the books themselves, so that no server need start for a name that turns out to be a harness's. */
export async function serversOf(dir: string): Promise<McpServer[]> {
  const { entries } = await loadLibrary({ projectDir: resolve(dir), roots: ['agents'] });
  return entries.flatMap(({ definition }) => definition?.mcpServers ?? []);
}

export async function connectServers(dir: string, named: McpServer[], isForced: boolean): Promise<void> {
  const names = named.filter(({ kind }) => kind === 'url').map(({ name }) => name);
  if (names.length === 0) {
    return say(
      `${named[0]?.name} is a program, which needs no sign-in. Put any token in .env, and name it with ENV.`,
    );
  }

  const work = async (client: Client): Promise<void> => {
    const servers = (await client.list<McpServerView>(PATH)).filter(({ name }) => names.includes(name));
    if (servers.length === 0) {
      throw new Fault('not-found', 'unknown_mcp_server', 'The server has not read that book yet. Try again.');
    }
    for (const server of servers) await connectServer(client, server, isForced);
  };
  return withServer(dir, work, { isLong: true });
}

/** Signs in if the server needs that or `isForced` asks for it, and then shows its tools. */
async function connectServer(client: Client, server: McpServerView, isForced: boolean): Promise<void> {
  const check = (): Promise<McpCheck> => client.post(`${PATH}/${server.id}/check`);
  let found = await check();

  if (isForced || server.needsSignIn || found.error?.code === 'mcp_sign_in_needed') {
    await signIn(client, server);
    found = await check();
  }
  if (found.error) throw new Fault('unavailable', found.error.code, found.error.message);

  say(`${server.name} at ${server.host} works, and has ${count(found.tools.length, 'tool')}.`);
  if (found.tools.length === 0) return;
  sayTable(
    ['TOOL', 'SAYS IT IS'],
    found.tools.map(({ name, effect }) => [name, effect === 'unknown' ? '' : effect]),
  );
}

async function signIn(client: Client, { id, name }: McpServerView): Promise<void> {
  const read = async (): Promise<McpServerView | undefined> =>
    (await client.list<McpServerView>(PATH)).find((server) => server.id === id);
  const before = await read();

  const { url } = await client.post<{ url: string }>(`${PATH}/${id}/login`);
  say(`To sign in to ${name}, open this address in a browser:\n\n${url}\n`);
  say('If the browser ends on a page that does not load, paste the address of that page here.');

  const pasted: string[] = [];
  const input = createInterface({ input: process.stdin }).on('line', (line) => pasted.push(line));
  try {
    while ((await read())?.isSigningIn) {
      for (const line of pasted.splice(0)) await forward(client, line);
      await sleep(systemClock, WAIT_STEP_MS);
    }
  } finally {
    input.close();
  }

  const signedInAt = (await read())?.signedInAt;
  if (signedInAt && signedInAt !== before?.signedInAt) return;

  const message = `The sign-in was refused, or took too long. Run "retinue connect ${name}" to begin again.`;
  throw new Fault('unavailable', 'mcp_sign_in_failed', message);
}

/** Does what a browser on another machine could not. */
async function forward(client: Client, line: string): Promise<void> {
  const answer = URL.parse(line.trim())?.searchParams;
  if (answer?.has('code') || answer?.has('error')) await client.get(`${PATH}/callback?${answer}`);
  else complain('That is not the address at which the sign-in ended, which holds "code=".');
}
