import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { serve } from '@hono/node-server';
import { onTestFinished } from 'vitest';
import { systemClock } from '../../src/base/clock.ts';
import { Outbound } from '../../src/base/outbound.ts';
import { Redactor } from '../../src/base/redactor.ts';
import type { HarnessName } from '../../src/book/definition.ts';
import type {
  Action,
  HarnessEvent,
  Host,
  OfferedTool,
  SessionSpec,
  TurnRequest,
} from '../../src/harness/contract.ts';
import { loadDriver } from '../../src/harness/drivers.ts';
import { Gateway } from '../../src/harness/gateway/gateway.ts';
import { serveTools } from '../../src/harness/tool-server.ts';
import { allowedEnvironment } from '../../src/process/environment.ts';
import { ruleFor } from '../../src/process/network/hosts.ts';
import { Supervisor } from '../../src/process/supervisor.ts';
import { ProcessTree } from '../../src/process/tree.ts';
import { silentLogger } from '../support/log.ts';
import { testBinary } from '../support/needs.ts';
import { bareEnvironment, scratch } from '../support/scratch.ts';
import type { ToolCall } from './provider/dialect.ts';
import { type Asked, type Refusal, type Step, startProvider } from './provider/server.ts';

/** A real harness, and what it takes to point it at the mock model. */
export interface Subject {
  name: HarnessName;
  /** Its name in test/binaries. */
  program: string;
  args?: string[];
  model?: string;
  /** The server's variables. May also write the user's configuration in the scratch `home`. */
  environment(url: string, home: string): Record<string, string>;
  /** The model's call of the harness's shell tool. */
  shell(command: string): ToolCall;
  /** The model's steps to read a skill, in the sandbox. */
  loadSkill(name: string): Step[];
  /** The model's steps to call a tool of an MCP server. By default, the offered tool whose name ends so. */
  mcpCall?(server: string, tool: string, input: unknown): Step[];
  /** By default, a request that offers no tools. */
  isSideCall?(asked: Asked): boolean;
  unauthorized: Refusal;
  usageLimit(resetsAt: number): Refusal;
  /** It cannot be given a person's images, and the person must be told. */
  dropsImages?: boolean;
  /** Set to false what the harness cannot tell, or does not pass to the mock model. */
  reports?: { usage?: boolean; reset?: boolean; images?: boolean };
}

export const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const TOKEN = 'turn-token-for-tests';

/** A driver with its host, a scratch project, the mock model and a tool server that offers `note_down`. */
export async function rig(subject: Subject, hostOptions: Partial<Host> = {}) {
  const projectDir = scratch();
  const workspace = join(projectDir, '.retinue/agents/one');
  const stateDir = join(projectDir, '.retinue/state/one');
  for (const dir of [workspace, stateDir]) mkdirSync(dir, { recursive: true });

  const model = await startProvider(subject.isSideCall ?? (({ tools }) => tools.length === 0));
  onTestFinished(model.close);

  const bare = bareEnvironment();
  symlinkSync(testBinary(subject.program).path, join(bare.PATH, subject.program));
  const env: Record<string, string | undefined> = { ...bare, ...subject.environment(model.url, bare.HOME) };

  const notes: unknown[] = [];
  const tools = [noteTool(notes), PHOTO_TOOL];
  const toolServer = { url: await startToolServer(tools, TOKEN), token: TOKEN };

  const redactor = new Redactor();
  const supervisor = new Supervisor();
  const host: Host = {
    supervisor,
    clock: systemClock,
    log: silentLogger,
    environment: () => redactor.study({ ...env }),
    redactor,
    projectDir,
    loginsDir: join(projectDir, '.retinue/logins'),
    sandboxMode: 'off',
    allowCredits: false,
    ...hostOptions,
  };
  const driver = await loadDriver(subject.name, host);
  onTestFinished(async () => {
    await driver.stop?.();
    await supervisor.stop();
  });

  const target = {
    name: subject.name,
    args: subject.args ?? [],
    dir: join(projectDir, 'agents'),
    model: { name: subject.model ?? null, temperature: null, contextTokens: null, hasTools: true },
  };
  let conversationId: string | null = null;

  const outbound = new Outbound(() => env, projectDir);
  const ticket = {
    signal: new AbortController().signal,
    billBy() {},
    accepted() {},
    refused: () => false,
    close() {},
  };
  const keeper = { hosts: () => [ruleFor(toolServer.url)], ask: async () => 'No.', record() {} };

  /** Sessions continue the conversation that the last one left. */
  function open({ isConfined, ...options }: Partial<SessionSpec> & { isConfined?: boolean } = {}) {
    const gateway = new Gateway(outbound, async () => ticket);
    onTestFinished(() => gateway.close());
    const door = { keeper, outbound, serverUrl: toolServer.url, gateway: gateway.serve };

    const session = driver.open({
      ...target,
      instructions: 'You are a test agent.',
      thinking: null,
      permissions: 'ask',
      usesWeb: false,
      hosts: [],
      workspace,
      readable: [],
      writable: [],
      stateDir,
      env: {
        ...allowedEnvironment(env),
        GIT_CEILING_DIRECTORIES: join(workspace, '..'),
        RETINUE_MCP_URL: toolServer.url,
        RETINUE_TURN_TOKEN: TOKEN,
      },
      toolServer,
      confinement: isConfined
        ? { writable: [workspace, stateDir], readable: [], hidden: [projectDir], door }
        : null,
      gateway,
      ...options,
    });

    async function ask(text: string, { approve, ...request }: Partial<TurnRequest> = {}) {
      const events: HarnessEvent[] = [];
      const actions: Action[] = [];
      const outcome = await session.run({
        text,
        context: '',
        history: [],
        conversationId,
        env: {},
        tools,
        signal: new AbortController().signal,
        emit(event) {
          events.push(event);
          if (event.type === 'conversation') conversationId = event.id;
        },
        mayCallModel: async () => true,
        async approve(action) {
          actions.push(action);
          return approve?.(action) ?? { allowed: true };
        },
        ...request,
      });

      // As the runner does with whatever a driver reports.
      redactor.study({ RETINUE_TURN_TOKEN: TOKEN });
      if (outcome.type === 'failed') outcome.failure.message = redactor.error(outcome.failure.message);

      const all = <Type extends HarnessEvent['type']>(type: Type) =>
        events.filter((event): event is Extract<HarnessEvent, { type: Type }> => event.type === type);
      const reply = all('text')
        .map((event) => event.text)
        .join('');
      const sum = (name: 'inputTokens' | 'costUsd') =>
        all('usage').reduce((total, usage) => total + (usage[name] ?? 0), 0);
      const spent = { inputTokens: sum('inputTokens'), costUsd: sum('costUsd') };
      return { outcome, reply, actions, all, spent };
    }

    return { session, ask };
  }

  const tree = new ProcessTree(supervisor.id);
  const probe = () => driver.probe(target);
  return { model, host, env, home: bare.HOME, projectDir, workspace, stateDir, notes, tree, probe, open };
}

export function mcpCall(subject: Subject, server: string, tool: string, input: unknown): Step[] {
  const offered: Step = ({ tools }) => ({
    tool: tools.find((name) => name.replaceAll('-', '_').endsWith(tool.replaceAll('-', '_'))) ?? tool,
    input,
  });
  return subject.mcpCall?.(server, tool, input) ?? [offered];
}

/** Named as the tools of MCP servers are, with hyphens. */
const PHOTO_TOOL: OfferedTool = {
  name: 'my-camera_take-photo',
  description: 'Takes a photo.',
  inputSchema: { type: 'object' },
  call: async () => ({
    text: 'Photo 815.',
    isError: false,
    images: [{ mediaType: 'image/png', data: PIXEL }],
  }),
};

export function noteTool(notes: unknown[], name = 'note_down'): OfferedTool {
  return {
    name,
    description: 'Notes something down.',
    inputSchema: { type: 'object', properties: { note: { type: 'string' } }, required: ['note'] },
    async call(input) {
      notes.push(input);
      return { text: 'Noted as entry 4711.', isError: false };
    },
  };
}

async function startToolServer(tools: OfferedTool[], token?: string) {
  const fetch = (request: Request) =>
    !token || request.headers.get('authorization') === `Bearer ${token}`
      ? serveTools(request, tools)
      : new Response(null, { status: 401 });

  const server = serve({ fetch, port: 0, hostname: '127.0.0.1', overrideGlobalObjects: false }) as Server;
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
}
