import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { freePort, LOOPBACK } from '../../src/process/server-process/port.ts';
import type { Bench } from '../support/bench.ts';
import { type Chatter, Client } from '../support/client.ts';
import { type Contender, PARALLEL_CHATS } from '../support/contender.ts';
import { modulesOf } from './install.ts';
import { serve, streamTurn } from './serve.ts';

const TOKEN = 'dummy-bench-token';

/** OpenClaw's gateway, with its default plugins and tools, through its Chat Completions endpoint. */
export function openClaw(bench: Bench, modelUrl: string): Contender {
  const home = bench.folder({ '.openclaw/openclaw.json': JSON.stringify(settingsFor(modelUrl)) });
  const cli = join(modulesOf('openclaw'), 'openclaw/openclaw.mjs');
  const env = bench.environment({ HOME: home, OPENCLAW_DISABLE_BONJOUR: '1', OPENCLAW_NO_AUTO_UPDATE: '1' });

  return {
    name: 'OpenClaw',
    async start() {
      const port = await freePort();
      const client = new Client(`http://${LOOPBACK}:${port}`, TOKEN);
      const args = [cli, 'gateway', 'run', '--port', String(port)];
      const server = await serve(bench, { args, cwd: home, env }, () => client.call('GET', '/readyz'));
      return { ...server, newChat: async () => newSession(client) };
    },
  };
}

function newSession(client: Client): Chatter {
  const headers = { 'x-openclaw-session-key': `agent:main:${randomUUID()}` };

  return (content) => {
    const body = { model: 'openclaw', stream: true, messages: [{ role: 'user', content }] };
    return streamTurn(() => client.open('POST', '/v1/chat/completions', body, headers));
  };
}

function settingsFor(baseUrl: string): object {
  const model = { id: 'mock', name: 'mock', contextWindow: 200_000, maxTokens: 4096 };

  return {
    gateway: {
      mode: 'local',
      bind: 'loopback',
      auth: { mode: 'token', token: TOKEN },
      http: { endpoints: { chatCompletions: { enabled: true } } },
    },
    update: { checkOnStart: false },
    telemetry: { enabled: false },
    discovery: { mdns: { mode: 'off' } },
    memory: { search: { enabled: false } },
    models: {
      catalogRefresh: { enabled: false },
      providers: { mock: { baseUrl, apiKey: 'dummy', api: 'openai-completions', models: [model] } },
    },
    agents: {
      defaults: {
        model: { primary: 'mock/mock' },
        maxConcurrent: PARALLEL_CHATS,
        skipBootstrap: true,
        heartbeat: { every: '0m' },
      },
    },
  };
}
