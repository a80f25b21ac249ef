import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Clock } from '../../src/base/clock.ts';
import type { Role } from '../../src/core/core.ts';
import type { Feature } from '../../src/features/feature.ts';
import { resolveConfig } from '../../src/server/config.ts';
import { prepareDataDir } from '../../src/server/data-dir.ts';
import type { LogLine } from '../../src/server/log.ts';
import type { ServerOptions } from '../../src/server/options.ts';
import { type RunningServer, start } from '../../src/server/start.ts';
import { Api } from './api.ts';
import { writeMigratedSqlite } from './databases.ts';
import { mockModel, type Script } from './model.ts';
import { bareEnvironment, scratch, writeFiles } from './scratch.ts';

export const HELPER = { 'agents/helper.book': 'Helper\n\nGOAL Help.\n' };

export interface Setup extends ServerOptions {
  /** The project's files. By default, one agent named Helper. */
  files?: Record<string, string | Uint8Array>;
  /** An existing project folder, in place of `files`. */
  dir?: string;
  /** What the mock model behind the `api` harness does. */
  script?: Script;
  env?: Record<string, string>;
  clock?: Clock;
  role?: Role;
  features?: Feature[];
  /** The server makes its own database, in place of finding a migrated one. */
  isFirstStart?: boolean;
}

/** A real server in this process, on the `api` harness with a mock model, stopped after the test. */
export async function testServer({
  files = HELPER,
  dir = scratch(files),
  script,
  env,
  clock,
  role,
  features,
  isFirstStart = !!features,
  ...options
}: Setup = {}) {
  const model = await mockModel(script);
  const environment = bareEnvironment({ ...model.env, ...env });
  const defaults = { port: 0, harness: 'api', model: 'mock', sandbox: 'off', timeZone: 'UTC' };
  const logs: LogLine[] = [];

  let running: RunningServer;
  const api = new Api('', '');
  const launch = async () => {
    const config = resolveConfig({ dir, options: { ...defaults, ...options }, env: environment, role });
    if (!isFirstStart && !existsSync(config.dataDir) && dirname(config.database) === config.dataDir) {
      prepareDataDir(config.dataDir);
      await writeMigratedSqlite(config.database);
    }
    running = await start(config, { clock, features, onLog: (line) => logs.push(line) });
    Object.assign(api, { url: running.url, key: running.key });
  };
  await launch();
  onTestFinished(() => running.stop());

  return {
    api,
    model,
    dir,
    logs,
    get core() {
      return running.core;
    },
    signInLink: () => running.signInLink(),
    workspace: (slug = 'helper') => running.core.agents.require(slug).workspace,
    stop: () => running.stop(),
    /** Starts again after `stop`, on a new port unless one was given. */
    start: launch,
    async restart() {
      await running.stop();
      await launch();
    },
    /** Writes files into the project, and waits until the books are read again. */
    async write(changed: Record<string, string | Uint8Array>) {
      writeFiles(dir, changed);
      await running.core.bookshelf.refresh();
    },
  };
}
