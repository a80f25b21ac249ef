import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { sql } from 'kysely';
import { DAY_MS, SECOND_MS } from '../../src/base/clock.ts';
import { type ChatRequest, type Performance, startScriptedModel } from '../../src/ops/scripted-model.ts';
import { resolveConfig } from '../../src/server/config.ts';
import { type RunningServer, start } from '../../src/server/start.ts';
import { newRepository } from '../features/projects/rig.ts';
import { Api } from '../support/api.ts';
import { barePath } from '../support/bare-path.ts';
import { ManualClock } from '../support/clock.ts';
import { type ModelAnswer, perform } from '../support/model.ts';
import { writeFiles } from '../support/scratch.ts';
import { startTelegram } from '../support/telegram.ts';
import { booksFor, moveFor } from './project.ts';

const PATIENCE_MS = 120 * SECOND_MS;

/** A real server in this process, with a mock model, a mock Telegram, a repository and a clock that jumps. */
export class World {
  readonly clock = new ManualClock('2027-01-04T00:30:00Z');
  readonly api = new Api('', '');
  /** What the server logged as errors. */
  readonly errors: string[] = [];
  /** While this is set, the model answers every call with it. */
  refusal: ModelAnswer | undefined;
  bot!: ReturnType<Awaited<ReturnType<typeof startTelegram>>['newBot']>;

  readonly #root = realpathSync(mkdtempSync(join(tmpdir(), 'retinue-soak-')));
  readonly #beganAt = this.clock.now();
  readonly #mocks: { close(): void }[] = [];
  #env: Record<string, string> = {};
  #server: RunningServer | undefined;

  get core() {
    if (!this.#server) throw new Error('The server is not running.');
    return this.#server.core;
  }

  /** Counts from 0. */
  get day() {
    return Math.floor((this.clock.now() - this.#beganAt) / DAY_MS);
  }

  async open() {
    const telegram = await startTelegram(this.clock.now);
    const model = await startScriptedModel((request, performance) => this.#answer(request, performance));
    this.#mocks.push(telegram, model);
    this.bot = telegram.newBot();

    writeFiles(this.#root, { 'app/README': '' });
    newRepository({ README: 'An app.\n' }, join(this.#root, 'app'));
    writeFiles(join(this.#root, 'project'), booksFor(telegram.url));

    const home = join(this.#root, 'home');
    this.#env = { HOME: home, PATH: barePath(home), OPENAI_BASE_URL: model.url, BOT_TOKEN: this.bot.token };
    await this.start();
  }

  async start() {
    const options = { port: 0, harness: 'api', model: 'mock', sandbox: 'off', timeZone: 'UTC' };
    this.#server = await start(resolveConfig({ dir: join(this.#root, 'project'), options, env: this.#env }), {
      clock: this.clock,
      onLog: ({ level, text }) => void (level === 'error' && this.errors.push(text)),
    });
    Object.assign(this.api, { url: this.#server.url, key: this.#server.key });
  }

  async stop() {
    await this.#server?.stop();
    this.#server = undefined;
  }

  async dispose() {
    await this.stop();
    for (const mock of this.#mocks) mock.close();
    rmSync(this.#root, { recursive: true, force: true });
  }

  async rows<Row>(query: string) {
    return (await sql.raw<Row>(query).execute(this.core.db.sql)).rows;
  }

  /** Waits until all that is due has been done. The clock stands still while a turn runs, so none times out. */
  async settle() {
    for (const deadline = Date.now() + PATIENCE_MS; ; await delay(10)) {
      const work = await this.#dueWork();
      if (work.length === 0) return;
      if (Date.now() > deadline) throw new Error(`On day ${this.day + 1}, this never ended: ${work}`);
      // A message from a channel waits for the end of its breath.
      if (work.every((kind) => kind === 'arrival')) this.clock.advance(SECOND_MS);
    }
  }

  async #dueWork() {
    const isUnread = this.bot.updates.length > 0;
    const now = this.clock.now();
    const rows = await this.rows<{ kind: string; agentId: string }>(`
      select state as kind, "agentId" from turns where state = 'running'
      union all select 'ready', "agentId" from turns where "readyAt" is not null and state = 'queued'
      union all select 'rested', "agentId" from turns where "resumeAt" <= ${now}
      union all select 'plan', "agentId" from plans where "dueAt" <= ${now}
      union all select 'delivery', "agentId" from deliveries where "nextAt" <= ${now}
      union all select 'arrival', '' from arrivals where outcome = 'waiting'`);

    const due = rows.filter(({ kind, agentId }) => kind !== 'ready' || !this.core.gate.blockerOf(agentId));
    return [...(isUnread ? ['update'] : []), ...due.map(({ kind }) => kind)];
  }

  /** It counts a token for every four characters of the request. */
  #answer(request: ChatRequest, performance: Performance) {
    const usage = { prompt_tokens: Math.ceil(JSON.stringify(request).length / 4), completion_tokens: 0 };

    perform(performance, this.refusal ?? moveFor(request, this.day), usage);
  }
}
