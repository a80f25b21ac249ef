import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Clock, systemClock } from '../base/clock.ts';
import type { Core } from '../core/core.ts';
import { Courier } from '../core/outbox/courier.ts';
import { issueSignInLink, newSecret } from '../core/people/credentials.ts';
import { moveMembersAttachments } from '../core/people/space.ts';
import { ensureAdmin } from '../core/people/users.ts';
import type { Ability } from '../core/runner/ability.ts';
import type { Feature } from '../features/feature.ts';
import { listen } from '../http/listen.ts';
import { writeStarterBooks } from '../ops/scaffold.ts';
import { composeCore } from './compose.ts';
import type { Config } from './config.ts';
import { claimDataDir, prepareDataDir } from './data-dir.ts';
import { envWatch } from './env-watch.ts';
import { FEATURES } from './features.ts';
import { type LogLine, Logs } from './log.ts';
import { openFeatures } from './open-features.ts';
import { mistypedVariables } from './options.ts';
import { appOf } from './routes.ts';
import { type Scratch, scratchConfig } from './scratch.ts';
import { writeServerFile } from './server-file.ts';
import { checkDatabaseChoice } from './shared-folder.ts';
import { Teardown } from './teardown.ts';

export interface RunningServer {
  /** Where this machine reaches it. */
  url: string;
  /** An admin's key, good while this server runs. */
  key: string;
  core: Core & { config: Config };
  signInLink(): Promise<string>;
  /** Resolves once every feature is ready for the present agents. */
  ready(): Promise<void>;
  /** Running turns are queued again, unspent. Safe to call twice. */
  stop(): Promise<void>;
}

interface Surroundings {
  clock?: Clock;
  onLog?(line: LogLine): void;
  ownsProcess?: boolean;
  features?: Feature[];
  scratch?: Scratch;
}

/** Resolves once the books are read and requests are served. A start that fails leaves nothing running. */
export async function start(config: Config, surroundings: Surroundings = {}): Promise<RunningServer> {
  const teardown = new Teardown();
  try {
    return await bringUp(config, surroundings, teardown);
  } catch (error) {
    await teardown.run();
    throw error;
  }
}

async function bringUp(
  given: Config,
  surroundings: Surroundings,
  teardown: Teardown,
): Promise<RunningServer> {
  const { clock = systemClock, onLog, ownsProcess = false, features = FEATURES, scratch } = surroundings;
  const { role, dataDir, projectDir } = given;

  checkDatabaseChoice(given);
  prepareDataDir(dataDir);
  teardown.defer(claimDataDir(given));

  const isNewDemo = given.demo && !scratch;
  const config = isNewDemo ? await (await import('../ops/demo/demo.ts')).setUpDemo(given, teardown) : given;
  const logOptions = {
    dir: join(dataDir, 'logs'),
    isVerbose: config.verbose,
    redactor: config.redactor,
  };
  const logs = teardown.adopt(new Logs({ ...logOptions, clock, onLine: onLog }), (it) => it.close());
  teardown.log = logs.logger('server');
  for (const warning of mistypedVariables(Object.keys(config.environment()))) teardown.log.warn(warning);

  let url = '';
  const key = newSecret();
  const abilities: Ability[] = [];
  const core = await composeCore({
    config,
    clock,
    logs,
    teardown,
    ownsProcess,
    features,
    abilities,
    localKey: key,
    localUrl: () => url,
    scratch,
  });

  const parts = openFeatures(core, features, teardown, (options) =>
    start(scratchConfig(core, options.dataDir), {
      clock,
      features,
      scratch: { ...options, origin: core },
      // Its own log is deleted with it.
      onLog: ({ level, text }) => level === 'error' && core.log.error(`In a test: ${text}`),
    }),
  );
  abilities.push(...parts.flatMap(({ ability }) => ability ?? []).map((it) => scratch?.adapt(it) ?? it));

  const carriers = parts.flatMap(({ carrier }) => carrier ?? []);
  const courier = teardown.adopt(new Courier(core, carriers), (it) => it.stop());

  if (role === 'server' && !existsSync(join(projectDir, 'agents'))) {
    writeStarterBooks(projectDir);
    core.log.info('Wrote starter books into agents/');
  }
  if (role !== 'worker') {
    await core.bookshelf.refresh();
    await moveMembersAttachments(core);
  }

  const app = appOf(core, config, parts);
  ({ url } = teardown.adopt(await listen(app, config.host, config.port), (it) => it.close()));
  // On PostgreSQL a private server may run beside a real one, which the commands must go on finding.
  if (role === 'server' || (role === 'private' && core.db.dialect === 'sqlite')) {
    teardown.defer(writeServerFile(dataDir, { url, key, pid: process.pid, isPrivate: role === 'private' }));
  }

  // Once it runs, it must be the first to stop, while its harnesses can still reach their tools.
  teardown.defer(() => core.worker.stop());
  await core.worker.start();
  if (role === 'server') await courier.start();
  const watch = teardown.adopt(envWatch(core, config), (it) => it.stop?.());
  for (const service of [watch, ...parts.flatMap(({ loops }) => loops ?? [])]) await service.start?.();

  const signInLink = async (): Promise<string> =>
    issueSignInLink(core.db, core.url(), (await ensureAdmin(core.db)).id);
  const ready = async (): Promise<void> => void (await Promise.all(parts.map((it) => it.ready?.())));
  return { url, key, core, signInLink, ready, stop: teardown.run };
}
