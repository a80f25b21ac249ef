import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { packagePath } from '../../src/base/package.ts';
import { MARK_VARIABLE, ProcessTree } from '../../src/process/tree.ts';
import { barePath } from '../support/bare-path.ts';
import { freePort } from '../support/port.ts';
import { startPostgres } from '../support/postgres.ts';
import { proxyTo } from '../support/proxy.ts';
import { startTelegram } from '../support/telegram.ts';
import { projectAt, startModel } from './project.ts';

export const LEASE_MS = 2000;
const STOP_MS = 60_000;

type Telegram = Awaited<ReturnType<typeof startTelegram>>;

/** A server or a worker, as a real process. */
export class Node {
  process: ChildProcess | undefined;
  /** How it ended when nobody had asked it to. */
  readonly surprises: string[] = [];

  constructor(
    private readonly args: string[],
    private readonly env: Record<string, string>,
  ) {}

  async start() {
    const child = spawn(process.execPath, [packagePath('dist/cli.js'), ...this.args], {
      env: this.env,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.process = child;

    let output = '';
    await new Promise((resolve, reject) => {
      for (const stream of [child.stdout, child.stderr]) {
        stream.on('data', (text) => {
          output = (output + text).slice(-3000);
          if (String(text).includes('Retinue is listening')) resolve(undefined);
        });
      }
      child.once('exit', (code) => {
        if (this.process === child) {
          this.surprises.push(`${this.args[0]} exited by itself with ${code}:\n${output}`);
        }
        reject(new Error(`${this.args[0]} did not start:\n${output}`));
      });
    });
  }

  async stop(signal: NodeJS.Signals) {
    const child = this.process;
    this.process = undefined;
    if (!child?.kill(signal)) return;

    const overdue = setTimeout(() => {
      this.surprises.push(`${this.args[0]} was still running a minute after ${signal}`);
      child.kill('SIGKILL');
    }, STOP_MS);
    await once(child, 'exit');
    clearTimeout(overdue);
  }
}

/** One server on SQLite; or a server and two workers on PostgreSQL, each behind a proxy. */
export class Cluster {
  readonly dir = mkdtempSync(join(tmpdir(), 'retinue-crash-'));
  readonly key = randomUUID();
  readonly nodes: Node[] = [];
  readonly proxies: Awaited<ReturnType<typeof proxyTo>>[] = [];
  readonly bot: ReturnType<Telegram['newBot']>;
  postgres: Awaited<ReturnType<typeof startPostgres>> | undefined;
  database = join(this.dir, '.retinue/retinue.sqlite');
  url = '';

  readonly #mark = randomUUID();
  /** Every process that any node has started, and the nodes. */
  readonly tree = new ProcessTree(this.#mark);
  #model: Awaited<ReturnType<typeof startModel>> | undefined;

  private constructor(private readonly telegram: Telegram) {
    this.bot = telegram.newBot();
  }

  static async start(dialect: 'sqlite' | 'postgres') {
    const cluster = new Cluster(await startTelegram());
    await cluster.#start(dialect).catch((error) => cluster.dispose().then(() => Promise.reject(error)));
    return cluster;
  }

  async dispose() {
    await Promise.all(this.nodes.map((node) => node.stop('SIGKILL')));
    await this.tree.kill();
    for (const proxy of this.proxies) proxy.close();
    this.#model?.close();
    this.telegram.close();
    await this.postgres?.stop();
    rmSync(this.dir, { recursive: true, force: true });
  }

  async #start(dialect: 'sqlite' | 'postgres') {
    mkdirSync(join(this.dir, 'agents'));
    for (const [name, text] of Object.entries(projectAt(this.telegram.url))) {
      writeFileSync(join(this.dir, name), text, { mode: 0o755 });
    }

    this.#model = await startModel();
    if (dialect === 'postgres') {
      this.postgres = await startPostgres();
      this.database = await this.postgres.createDatabase();
    }

    const port = await freePort();
    this.url = `http://127.0.0.1:${port}`;
    const home = join(this.dir, 'home');
    const env = {
      HOME: home,
      PATH: barePath(home),
      OPENAI_BASE_URL: this.#model.url,
      BOT_TOKEN: this.bot.token,
      RETINUE_ADMIN_KEY: this.key,
      [MARK_VARIABLE]: this.#mark,
    };
    const flags =
      `--harness api --model mock --sandbox off --max-attempts 4 --lease-seconds ${LEASE_MS / 1000}`.split(
        ' ',
      );

    const server = ['start', '--port', String(port), '--max-parallel', this.postgres ? '4' : '11'];
    for (const command of this.postgres ? [server, ['worker'], ['worker']] : [server]) {
      const proxy = this.postgres && (await proxyTo(this.database));
      if (proxy) this.proxies.push(proxy);

      const node = new Node(
        [...command, ...flags, '--dir', this.dir, '--database', proxy?.url ?? this.database],
        env,
      );
      this.nodes.push(node);
      await node.start();
    }
  }
}
