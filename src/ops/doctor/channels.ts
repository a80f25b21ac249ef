import { SECOND_MS, systemClock } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { Outbound } from '../../base/outbound.ts';
import type { ChannelLine, Definition } from '../../book/definition.ts';
import type { Core } from '../../core/core.ts';
import { type ConnectionView, listConnections } from '../../features/channels/connections.ts';
import { openBot, TITLES } from '../../features/channels/services.ts';
import type { Environment } from '../../process/environment.ts';
import type { Config } from '../../server/config.ts';
import { type Finding, finding } from './finding.ts';

const TIMEOUT_MS = 15 * SECOND_MS;

/** A running server knows each connection's state. Without one, only the credentials can be tried. */
export async function examineChannels(
  config: Config,
  definitions: Definition[],
  running?: Core,
): Promise<Finding[]> {
  // A database that is away has a finding of its own.
  if (running?.config.role === 'server')
    return (await listConnections(running).catch(() => [])).map(findingOf);

  const findings = definitions.flatMap(({ name, channels }) =>
    channels.map((line) =>
      tryChannel(config, line).then(
        (bot) =>
          finding(
            TITLES[line.service],
            'ok',
            `${name} can sign in as ${bot}, and listens while the server runs.`,
          ),
        (error) => finding(TITLES[line.service], 'failed', `${name} cannot be reached. ${messageOf(error)}`),
      ),
    ),
  );
  return Promise.all(findings);
}

/** Signs in with the line's variables, or with `values` in their place. Returns the bot's name. */
export async function tryChannel(
  config: Config,
  line: ChannelLine,
  values: Environment = {},
): Promise<string> {
  const env = { ...config.environment(), ...values };
  const outbound = new Outbound(() => env, config.projectDir);
  try {
    return (await openBot(line, { env, outbound, clock: systemClock }, AbortSignal.timeout(TIMEOUT_MS))).name;
  } finally {
    await outbound.stop();
  }
}

function findingOf({ agent, title, state, problem, bot }: ConnectionView): Finding {
  if (state === 'connected') return finding(title, 'ok', `${agent} is listening as ${bot}.`);
  if (state === 'failed') return finding(title, 'failed', `${agent} cannot be reached. ${problem}`);
  return finding(title, 'warning', `${agent} is not connected yet. Look again in a moment.`);
}
