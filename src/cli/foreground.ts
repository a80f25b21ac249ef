import { describeDefault } from '../harness/summary.ts';
import { describeHold } from '../queue/holds.ts';
import { type Role, resolveConfig } from '../server/config.ts';
import { formatLine } from '../server/log.ts';
import { type RunningServer, start } from '../server/start.ts';
import { complain, say } from './terminal.ts';

const BILLING: Record<string, string> = {
  subscription: 'on a subscription',
  tokens: 'billed by the token',
  unknown: 'billing unknown',
};

/** Runs a server until a signal stops it. */
export async function runInForeground(
  dir: string,
  options: Record<string, unknown>,
  role: Role = 'server',
): Promise<void> {
  const config = resolveConfig({ dir, options, env: process.env, role });
  const stopAsked = new Promise<void>((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => resolve());
  });

  const server = await start(config, { ownsProcess: true, onLog: (line) => say(formatLine(line)) });
  try {
    say(`Retinue is listening on ${server.url}`);
    await introduce(server);
    await stopAsked;
    complain('Stopping. Running turns will go on at the next start.');
  } finally {
    await server.stop();
  }
}

async function introduce({ core, signInLink }: RunningServer): Promise<void> {
  say(`Sign in (the link works once): ${await signInLink()}`);

  await core.worker.harnessesChecked();
  const harness = await describeDefault(core.harnesses);
  if (harness?.isUsable) say(`Harness: ${harness.name}, ${BILLING[harness.billing]}`);
  for (const hold of core.holds.active()) say(describeHold(hold));
}
