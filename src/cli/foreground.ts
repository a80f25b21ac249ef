import type { Role } from '../api.ts';
import { codeOf, messageOf } from '../base/errors.ts';
import { STARTUP_ERROR_MARK } from '../process/server-process/output.ts';
import { resolveConfig } from '../server/config.ts';
import { formatLine, type LogLine } from '../server/log.ts';
import { type RunningServer, start } from '../server/start.ts';
import type { Dashboard } from './dashboard/dashboard.ts';
import { factsOf } from './foreground/facts.ts';
import { Shutdown } from './foreground/signals.ts';
import { complain, say } from './terminal.ts';

const RECENT_LINES = 100;

/** Runs a server until a signal or a key stops it. */
export async function runInForeground(
  dir: string,
  options: Record<string, unknown>,
  role: Exclude<Role, 'private'> = 'server',
): Promise<void> {
  const config = resolveConfig({ dir, options, env: process.env, role });
  const shutdown = new Shutdown(role === 'worker');
  const recent: LogLine[] = [];
  let dashboard: Dashboard | undefined;

  const onLog = (line: LogLine): void => {
    if (recent.push(line) > RECENT_LINES) recent.shift();
    if (dashboard?.isOpen) dashboard.redraw();
    else say(formatLine(line));
  };
  const server = await start(config, { ownsProcess: true, onLog });

  try {
    say(`Retinue is listening on ${server.url}`);
    const link = role === 'server' ? await firstLink(server) : undefined;
    if (link) say(`Sign in (the link works once): ${link}`);

    if (role === 'server' && config.ui && isAtTerminal()) {
      const { Dashboard } = await import('./dashboard/dashboard.ts');
      dashboard = new Dashboard(server, { link, recent, quit: shutdown.stop });
    } else {
      // A harness may be slow to say how it is, and a signal must not wait for that.
      introduce(server).catch((error) => server.core.log.error('The harness could not be checked', error));
    }
    await Promise.race([shutdown.stopAsked, shutdown.drainAsked.then(() => drain(server))]);
  } finally {
    shutdown.stop();
    await dashboard?.close();
    complain('Stopping. Running turns will go on at the next start.');
    await server.stop();
  }
}

/** Runs a private server for the command that started this process, to which a failure is reported. */
export async function runAsPrivateServer(options: Record<string, unknown>): Promise<void> {
  const shutdown = new Shutdown(false);
  try {
    const config = resolveConfig({ dir: '.', options, env: process.env, role: 'private' });
    const server = await start(config, { ownsProcess: true, onLog: (line) => say(formatLine(line)) });
    await shutdown.stopAsked;
    await server.stop();
  } catch (error) {
    complain(`${STARTUP_ERROR_MARK} ${codeOf(error) ?? 'failed'} ${messageOf(error).replace(/\s+/g, ' ')}`);
    process.exitCode = 1;
  }
}

function isAtTerminal(): boolean {
  return !!process.stdout.isTTY && !!process.stdin.isTTY && process.env.TERM !== 'dumb';
}

/** The link is a write, and a full disk is no reason to stop serving. */
async function firstLink({ core, signInLink }: RunningServer): Promise<string | undefined> {
  try {
    return await signInLink();
  } catch (error) {
    core.log.error('No sign-in link could be made. Get one later with "retinue link"', error);
    return undefined;
  }
}

async function introduce({ core }: RunningServer): Promise<void> {
  for (const { text, isWarning } of await factsOf(core)) say(text, isWarning ? 'yellow' : undefined);
}

async function drain({ core }: RunningServer): Promise<void> {
  complain('Draining: running turns will finish, and no new one starts. Signal again to stop now.');
  await core.worker.drain();
}
