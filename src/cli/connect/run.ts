import { Fault } from '../../base/errors.ts';
import { type McpServer, SERVICES, type ServiceName } from '../../book/definition.ts';
import { describeOffer, harnessNamed } from '../../harness/connect/offers.ts';
import { DETECTED_HARNESSES } from '../../harness/harnesses.ts';
import type { Environment } from '../../process/environment.ts';
import { resolveConfig } from '../../server/config.ts';
import { say } from '../terminal.ts';
import { connectChannel, describeChannel } from './channel.ts';
import type { Dialogue } from './dialogue.ts';
import { connect } from './guide.ts';
import { connectServers, serversOf } from './mcp-server.ts';

interface Visit {
  dir: string;
  again: boolean;
  /** There is none without a terminal. */
  dialogue: Dialogue | undefined;
  ownEnv: Environment;
}

export async function runConnect(visit: Visit, typed: string | undefined): Promise<void> {
  const { dir, again, dialogue, ownEnv } = visit;
  const service = SERVICES.find((it) => it === typed?.toLowerCase());

  // A server comes before a harness's short name, since "github" is the name of both.
  const servers =
    typed === undefined || DETECTED_HARNESSES.some((name) => name === typed) ? [] : await serversOf(dir);
  const named = servers.filter(({ name }) => name.toLowerCase() === typed?.toLowerCase());
  if (named.length > 0 && (!service || (await isServerMeant(visit, service, named)))) {
    return connectServers(dir, named, again);
  }

  const name = typed === undefined || service ? undefined : harnessAmong(typed, servers);
  const config = resolveConfig({ dir, options: { demo: false }, env: ownEnv });

  if (dialogue) {
    return service ? connectChannel(config, dialogue, service) : connect({ config, dialogue, ownEnv }, name);
  }

  if (service) return say(await describeChannel(service));
  for (const each of name ? [name] : DETECTED_HARNESSES) say(`${describeOffer(each)}\n`);
  say('Then run "retinue doctor". In a terminal, "retinue connect" does these steps with you.');
}

/** For a name that is both a channel's and an MCP server's. Whoever cannot be asked gets both. */
async function isServerMeant(
  { again, dialogue }: Visit,
  service: ServiceName,
  named: McpServer[],
): Promise<boolean> {
  if (again) return true;
  // Nobody signs in to a program.
  if (!named.some(({ kind }) => kind === 'url')) return false;

  if (dialogue) {
    return dialogue.choose(`"${service}" is both a channel and one of your MCP servers. Which do you mean?`, [
      { value: false, label: 'The channel', hint: 'people write to an agent there' },
      { value: true, label: 'The MCP server', hint: 'an agent uses its tools' },
    ]);
  }
  say(
    `${await describeChannel(service)}\n\nThat is for the channel. The rest is for your MCP server of the same name.\n`,
  );
  return true;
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
