import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import pg from 'pg';
import { findProgram } from '../../src/process/find-program.ts';
import { freePort } from './port.ts';

const DEBIAN_VERSIONS = '/usr/lib/postgresql';
/** For data that need not outlive the machine. */
const FLEETING = ['fsync=off', 'full_page_writes=off', 'wal_level=minimal', 'max_wal_senders=0'];

function findBinaries() {
  const versions = existsSync(DEBIAN_VERSIONS)
    ? readdirSync(DEBIAN_VERSIONS).sort((a, b) => Number(b) - Number(a))
    : [];
  const usual = [...versions.map((version) => join(DEBIAN_VERSIONS, version, 'bin')), process.env.PATH];
  const PATH = process.env.RETINUE_TEST_POSTGRES ?? usual.join(':');
  const initdb = findProgram('initdb', { PATH });
  return initdb && dirname(initdb);
}

const binaries = findBinaries();
export const POSTGRES = {
  isMet: !!binaries,
  remedy: 'PostgreSQL is missing; install the "postgresql" package.',
};

/** The files of a new server, in a folder under `parent`. */
export function createCluster(parent = tmpdir()) {
  // PostgreSQL refuses to run as root.
  const idOf = (flag: string) => Number(execFileSync('id', [flag, 'nobody']));
  const user = process.getuid?.() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : undefined;
  const dir = mkdtempSync(join(parent, 'retinue-postgres-'));
  if (user) chownSync(dir, user.uid, user.gid);

  const options = { ...user, cwd: dir, env: {} };
  const initdb = ['-D', dir, '-U', 'retinue', '-A', 'trust', '-E', 'UTF8', '--locale=C.UTF-8', '--no-sync'];
  execFileSync(join(binaries ?? '', 'initdb'), initdb, options);
  return { dir, options };
}

/** A real PostgreSQL server of our own, on a free port. */
export async function startPostgres({ isDurable = false, cluster = createCluster() } = {}) {
  const { dir, options } = cluster;
  const port = await freePort();
  const urlOf = (name: string) => `postgres://retinue@127.0.0.1:${port}/${name}`;

  const launch = async () => {
    const settings = [
      'listen_addresses=127.0.0.1',
      'unix_socket_directories=',
      'max_connections=200',
      ...(isDurable ? [] : FLEETING),
    ];
    const args = ['-D', dir, '-p', String(port), ...settings.flatMap((setting) => ['-c', setting])];
    const server = spawn(join(binaries ?? '', 'postgres'), args, {
      ...options,
      stdio: ['ignore', 'ignore', 'pipe'],
    });

    let log = '';
    await new Promise((resolve, reject) => {
      server.once('exit', () => reject(new Error(`PostgreSQL did not start:\n${log}`)));
      server.stderr.on('data', (text) => {
        log = (log + text).slice(-4000);
        if (log.includes('ready to accept connections')) resolve(undefined);
      });
    });
    return server;
  };

  let server = await launch();
  const halt = async () => {
    if (server.kill('SIGINT')) await once(server, 'exit');
  };

  // Copying the files is three times as quick, and was the only way before PostgreSQL 15.
  const byFiles = Number(readFileSync(join(dir, 'PG_VERSION'), 'utf8')) >= 15 ? 'strategy file_copy' : '';
  const execute = async (statement: string) => {
    const client = new pg.Client(urlOf('postgres'));
    await client.connect();
    await client.query(statement).finally(() => client.end());
  };

  return {
    port,
    /** Returns the URL of a new database, which is empty unless it is a copy of another. */
    async createDatabase(template = 'template1') {
      const name = `test_${randomUUID().replaceAll('-', '')}`;
      await execute(`create database ${name} template ${template} ${byFiles}`);
      return urlOf(name);
    },
    dropDatabase: (name: string) => execute(`drop database ${name} with (force)`),
    halt,
    async resume() {
      server = await launch();
    },
    async stop() {
      await halt();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
