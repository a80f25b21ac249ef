import { Fault } from '../../base/errors.ts';
import { type McpServer, SERVICES } from '../../book/definition.ts';
import { describeOffer, harnessNamed } from '../../harness/connect/offers.ts';
import { DETECTED_HARNESSES } from '../../harness/harnesses.ts';
import { resolveConfig } from '../../server/config.ts';
import { say } from '../terminal.ts';
import { connectChannel, describeChannel } from './channel.ts';
import { connect } from './guide.ts';
import { connectServers, serversOf } from './mcp-server.ts';

export async function runConnect(dir: string, typed: string | undefined, again: boolean): Promise<void> {
  // A server comes before a harness's short name, since "github" is the name of both.
  const servers =
    typed === undefined || DETECTED_HARNESSES.some((name) => name === typed) ? [] : await serversOf(dir);
  const named = servers.filter(({ name }) => name.toLowerCase() === typed?.toLowerCase());
  if (named.length > 0) return connectServers(dir, named, again);

  const service = SERVICES.find((it) => it === typed?.toLowerCase());
  const name = typed === undefined || service ? undefined : harnessAmong(typed, servers);
  const config = resolveConfig({ dir, options: { demo: false }, env: process.env });

  if (process.stdin.isTTY && process.stdout.isTTY) {
    const { terminalDialogue } = await import('./terminal-dialogue.ts');
    if (service) return connectChannel(config, terminalDialogue, service);
    return connect({ config, dialogue: terminalDialogue, ownEnv: process.env }, name);
  }

  if (service) return say(await describeChannel(service));
  for (const each of name ? [name] : DETECTED_HARNESSES) say(`${describeOffer(each)}\n`);
  say('Then run "retinue doctor". In a terminal, "retinue connect" does these steps with you.');
}

function harnessAmong(typed: string, servers: McpServer[]): ReturnType<typeof harnessNamed> {
  try {
    return harnessNamed(typed);
  } catch (error) {
    const names = new Set(servers.filter(({ kind }) => kind === 'url').map(({ name }) => name));
    if (!(error instanceof Fault) || names.size === 0) throw error;
    throw new Fault(
      error.kind,
      error.code,
      `${error.message} Your MCP servers are: ${[...names].join(', ')}.`,
    );
  }
}
