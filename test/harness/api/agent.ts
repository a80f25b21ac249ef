import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { Redactor } from '../../../src/base/redactor.ts';
import type { ModelChoice } from '../../../src/book/definition.ts';
import { apiDriver } from '../../../src/harness/api/driver.ts';
import type { Action, HarnessEvent, SessionSpec, TurnRequest } from '../../../src/harness/contract.ts';
import { Supervisor } from '../../../src/process/supervisor.ts';
import { ManualClock } from '../../support/clock.ts';
import { silentLogger } from '../../support/log.ts';
import { scratch } from '../../support/scratch.ts';

export const ANSWERED = { type: 'answered' };

type Options = Partial<Omit<SessionSpec, 'model'>> & { model?: Partial<ModelChoice> };

/** A session of the `api` harness, on a server with the given variables. */
export function apiAgent(env: Record<string, string>, options: Options = {}) {
  const workspace = options.workspace ?? scratch();
  const clock = new ManualClock();
  /** Each is over at once. */
  const waitsMs: number[] = [];
  clock.after = (delayMs, callback) => {
    waitsMs.push(delayMs);
    const timer = setImmediate(callback);
    return () => clearImmediate(timer);
  };
  const redactor = new Redactor();
  const supervisor = new Supervisor();
  const driver = apiDriver({
    supervisor,
    clock,
    log: silentLogger,
    environment: () => redactor.study(env),
    redactor,
    projectDir: workspace,
    loginsDir: workspace,
    sandboxMode: 'off',
    allowCredits: false,
  });

  const defaults = {
    name: 'api' as const,
    args: [],
    dir: workspace,
    instructions: 'Be brief.',
    thinking: null,
    permissions: 'ask' as const,
    usesWeb: false,
    workspace,
    readable: [],
    writable: [],
    stateDir: workspace,
    env: {},
    toolServer: { url: '', token: '' },
    confinement: null,
  };
  const model = { name: null, temperature: null, contextTokens: null, hasTools: true, ...options.model };
  const spec = { ...defaults, ...options, model };
  const session = driver.open(spec);
  onTestFinished(async () => {
    await session.close();
    await driver.stop?.();
    await supervisor.stop();
  });

  async function ask(text = 'Hello', { approve, ...request }: Partial<TurnRequest> = {}) {
    const events: HarnessEvent[] = [];
    const actions: Action[] = [];
    const outcome = await session.run({
      text,
      context: '',
      history: [],
      conversationId: null,
      env: {},
      tools: [],
      signal: new AbortController().signal,
      emit: (event) => void events.push(event),
      mayCallModel: async () => true,
      async approve(action) {
        actions.push(action);
        return approve?.(action) ?? { allowed: true };
      },
      ...request,
    });

    const all = (type: HarnessEvent['type']) => events.filter((event) => event.type === type);
    const reply = events.map((event) => (event.type === 'text' ? event.text : '')).join('');
    return { outcome, failure: outcome.type === 'failed' ? outcome.failure : null, reply, actions, all };
  }

  const probe = () => driver.probe(spec);
  const windowTokens = () => driver.windowOf?.(spec, new AbortController().signal);
  return { ask, session, workspace, clock, waitsMs, supervisor, probe, windowTokens };
}

/** For what a well-behaved mock cannot do. */
export async function rawServer(
  onPost: RequestListener,
  onGet: RequestListener = (_, response) => response.writeHead(404).end(),
) {
  const server = createServer((request, response) =>
    (request.method === 'GET' ? onGet : onPost)(request, response),
  ).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());

  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { server, url, env: { OPENAI_BASE_URL: url, OPENAI_MODEL: 'm' } };
}

export const sse = (...chunks: unknown[]) =>
  chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('');

export const delta = (piece: object, finish_reason?: string) => ({
  choices: [{ delta: piece, finish_reason }],
});
