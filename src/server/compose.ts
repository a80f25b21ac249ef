import { hostname } from 'node:os';
import { type Clock, HOUR_MS, SECOND_MS } from '../base/clock.ts';
import { Outbound } from '../base/outbound.ts';
import { machineTimeZone } from '../base/time-zone.ts';
import { Gate } from '../core/accounts/gate.ts';
import { Holds } from '../core/accounts/holds.ts';
import { OutageWatch } from '../core/accounts/outage-waits.ts';
import { Outages } from '../core/accounts/outages.ts';
import { Agents } from '../core/agents/agents.ts';
import { Bookshelf } from '../core/agents/bookshelf.ts';
import type { Core } from '../core/core.ts';
import { Needs } from '../core/needs.ts';
import { Authenticator } from '../core/people/credentials.ts';
import { ensureAdmin } from '../core/people/users.ts';
import type { Ability } from '../core/runner/ability.ts';
import { Sessions } from '../core/runner/sessions.ts';
import { Worker } from '../core/runner/worker.ts';
import { Settings } from '../core/settings.ts';
import { Ceilings } from '../core/spend/ceilings.ts';
import { newNodeId } from '../core/turns/node.ts';
import { Lease } from '../db/lease.ts';
import { openDatabase } from '../db/open.ts';
import type { Feature } from '../features/feature.ts';
import { bookFetcher } from '../features/knowledge/fetch-book.ts';
import { inProcessNamespace } from '../process/namespace.ts';
import { Supervisor } from '../process/supervisor.ts';
import type { Config } from './config.ts';
import { createHarnesses } from './harnesses.ts';
import type { Logs } from './log.ts';
import type { Scratch } from './scratch.ts';
import { readServerFile } from './server-file.ts';
import { checkSharedFolder } from './shared-folder.ts';
import type { Teardown } from './teardown.ts';

interface Materials {
  config: Config;
  clock: Clock;
  logs: Logs;
  teardown: Teardown;
  localKey: string;
  ownsProcess: boolean;
  features: Feature[];
  /** Filled in later, by the features. */
  abilities: Ability[];
  /** Known once the server listens. */
  localUrl(): string;
  scratch?: Scratch;
}

/** Builds the core, and starts none of it. */
export async function composeCore({
  config,
  clock,
  logs,
  teardown,
  localKey,
  ownsProcess,
  features,
  abilities,
  localUrl,
  scratch,
}: Materials): Promise<Core & { config: Config }> {
  const { projectDir, dataDir, maxParallel, maxAttempts, role } = config;
  const log = logs.logger('server');
  const runnerLog = logs.logger('runner');
  const stopMirror = (store: { mirror: { stop(): Promise<void> } }): Promise<void> => store.mirror.stop();

  const db = teardown.adopt(
    await openDatabase(config.database, { clock, log, dataDir, owners: features }),
    (it) => it.close(),
  );
  const store = { db, clock, log };
  if (db.dialect === 'postgres') await checkSharedFolder(db, config);
  await ensureAdmin(db);

  // A machine has one server, whose holds outlast a restart, but may have any number of workers.
  const holder = role === 'worker' ? `${hostname()} ${process.pid}` : hostname();
  const agents = teardown.adopt(await Agents.open(store, dataDir), stopMirror);
  const holds = teardown.adopt(await Holds.open(store, holder), stopMirror);
  const outages = teardown.adopt(await Outages.open(store), stopMirror);
  const pinned = { ...(maxParallel && { maxParallel }), ...(maxAttempts && { maxAttempts }) };
  const settings = teardown.adopt(await Settings.open(store, pinned), stopMirror);
  if (role === 'worker') teardown.defer(() => holds.lift({ node: holder }));

  const enclose = config.processNamespace ? inProcessNamespace(config.environment) : undefined;
  const supervisor = teardown.adopt(new Supervisor(newNodeId(config.database), enclose), async (it) => {
    const survivors = await it.stop();
    if (survivors.length > 0) log.error(`These processes could not be ended: ${survivors.join(', ')}`);
  });
  const outbound = teardown.adopt(new Outbound(() => config.environment(), projectDir), (it) => it.stop());
  // A scratch kernel signs in with the real one's logins.
  const signedIn = { ...config, dataDir: scratch?.origin.config.dataDir ?? dataDir };
  const harnesses = teardown.adopt(createHarnesses(signedIn, { supervisor, clock, log: runnerLog }), (it) =>
    it.stop(),
  );

  let zone = config.timeZone;
  const timeZone = (): string => {
    zone ??= machineTimeZone();
    return zone;
  };
  const shared = {
    ...store,
    agents,
    holds,
    settings,
    harnesses,
    gate: new Gate({ agents, holds, outages, settings, harnesses }),
    outbound,
    sessions: new Sessions({ clock, log: runnerLog }),
    ceilings: new Ceilings({ ...store, agents, settings, timeZone, outer: scratch?.outerCeilings }),
    timeZone,
  };

  const real = scratch?.origin ?? { db, config };
  const secretPaths =
    real.db.dialect === 'sqlite' ? ['', '-wal', '-shm'].map((ending) => real.config.database + ending) : [];
  const worker = new Worker(
    {
      ...shared,
      log: runnerLog,
      outages,
      outageWatch: teardown.adopt(new OutageWatch(store), (it) => it.stop()),
      abilities,
      dataDir,
      secretPaths,
      localUrl,
      thinking: config.thinkingLevel ?? null,
    },
    {
      node: supervisor.id,
      lease: new Lease(config.leaseSeconds * SECOND_MS, HOUR_MS),
      isPrivate: role === 'private',
    },
  );

  teardown.defer(() => worker.stop());

  const { host, publicUrl, trustProxy, demo, adminKey } = config;
  return {
    ...shared,
    config,
    supervisor,
    worker,
    needs: new Needs(),
    bookshelf: teardown.adopt(
      new Bookshelf({ ...store, agents }, { projectDir, publicUrl, fetchBook: bookFetcher(clock, outbound) }),
      (it) => it.stop(),
    ),
    authenticator: new Authenticator(db, adminKey ? [localKey, adminKey] : [localKey]),
    origin: scratch?.origin,
    erasers: [],
    site: { host, publicUrl, trustProxy, demo, ownsProcess },
    // A worker serves no pages, so its links lead to the server.
    url: () =>
      publicUrl ?? (config.role === 'worker' ? readServerFile(config.dataDir)?.url : null) ?? localUrl(),
  };
}
