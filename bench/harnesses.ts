// A warm turn through Retinue, against the same turn sent straight to the harness. The model answers at once.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { packagePath } from '../src/base/package.ts';
import { appServerArgs } from '../src/harness/codex/app-server.ts';
import { startProvider } from '../test/harness/provider/server.ts';
import type { Bench } from './support/bench.ts';
import { Client } from './support/client.ts';
import { elapsedMs, median, repeat } from './support/measure.ts';

type Env = Record<string, string>;
type Turn = (text: string) => Promise<unknown>;
type Message = ReturnType<typeof JSON.parse>;

const WARM_UP_TURNS = 5;

const HARNESSES = [
  { name: 'claude-code', program: 'claude', model: 'sonnet', direct: directClaude },
  { name: 'openai-codex', program: 'codex', model: 'gpt-5.5', direct: directCodex },
];

export default async function harnesses(bench: Bench): Promise<void> {
  const provider = await startProvider();
  bench.defer(provider.close);

  for (const { name, program, model, direct } of HARNESSES) {
    const environment = (): Env => {
      const env = bench.environment({
        ANTHROPIC_BASE_URL: provider.url,
        ANTHROPIC_API_KEY: 'dummy',
        OPENAI_BASE_URL: `${provider.url}/v1`,
        OPENAI_API_KEY: 'dummy',
      });
      symlinkSync(packagePath('test/binaries/node_modules/.bin', program), join(env.PATH ?? '', program));
      return env;
    };
    const sides = [
      await direct(bench, environment(), model),
      await throughRetinue(bench, environment(), name, model),
    ];

    // The two take turns, so that their histories grow alike and any other load falls on both.
    const rounds = await repeat(WARM_UP_TURNS + (bench.isQuick ? 10 : 40), (round) => {
      provider.requests.length = 0;
      return repeat(sides.length, (side) => elapsedMs(() => sides[side]?.(`Message ${round}.`)));
    });
    const medianOf = (side: number): number =>
      median(rounds.slice(WARM_UP_TURNS).map((times) => times[side] ?? Number.NaN));

    bench.report(`${name}: warm turn, driven directly`, medianOf(0), 'ms');
    bench.report(`${name}: warm turn, through Retinue`, medianOf(1), 'ms');
    bench.report(`${name}: through Retinue over direct`, medianOf(1) / medianOf(0), '×', { atMost: 1.25 });
  }
}

async function throughRetinue(bench: Bench, env: Env, name: string, model: string): Promise<Turn> {
  const dir = bench.folder({ 'agents/helper.book': 'Helper\n\nGOAL Help.\n' });
  const flags = ['--dir', dir, '--port', '0', '--harness', name, '--model', model];
  const { url } = await bench.launch([packagePath('dist/cli.js'), 'start', ...flags], env);

  const { key } = JSON.parse(readFileSync(join(dir, '.retinue/server.json'), 'utf8'));
  return new Client(url, key).chat('helper');
}

/** With the built-in tools that Retinue leaves on, and none of Retinue's own, so that no slower request flatters it. */
async function directClaude(bench: Bench, env: Env, model: string): Promise<Turn> {
  const args = [
    ...['--print', '--verbose', '--input-format=stream-json', '--output-format=stream-json'],
    ...['--include-partial-messages', '--setting-sources=', '--disable-slash-commands', `--model=${model}`],
    '--tools=Read,Glob,Grep,Bash,Edit,Write,NotebookEdit,Agent',
  ];
  const exchange = talkTo(bench, 'claude', args, { ...env, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' });

  return async (content) => {
    const result = await exchange(
      { type: 'user', message: { role: 'user', content } },
      ({ type }) => type === 'result',
    );
    if (result.is_error) throw new Error(result.result);
  };
}

async function directCodex(bench: Bench, env: Env, model: string): Promise<Turn> {
  const exchange = talkTo(bench, 'codex', appServerArgs(), env);
  const call = (
    method: string,
    params: object,
    isLast = (message: Message): boolean => message.id === 1,
  ): Message => exchange({ id: 1, method, params }, isLast);

  const mock = { name: 'mock', base_url: env.OPENAI_BASE_URL, env_key: 'OPENAI_API_KEY' };
  const config = { model_provider: 'mock', model_providers: { mock } };
  await call('initialize', { clientInfo: { name: 'bench', version: '1' } });
  const threadId = (await call('thread/start', { model, config, sandbox: 'danger-full-access' })).result
    .thread.id;

  return async (text) => {
    const input = [{ type: 'text', text }];
    const { params } = await call(
      'turn/start',
      { threadId, input },
      ({ method }) => method === 'turn/completed',
    );
    if (params.turn.error) throw new Error(params.turn.error.message);
  };
}

/** Returns the function that sends a message, and waits for the one that ends its answer. */
function talkTo(bench: Bench, program: string, args: string[], env: Env) {
  const child = spawn(program, args, { env, cwd: bench.folder(), stdio: ['pipe', 'pipe', 'ignore'] });
  const exited = once(child, 'exit');
  bench.defer(() => child.stdin.end() && exited);
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();

  return async (message: object, isLast: (message: Message) => boolean): Promise<Message> => {
    child.stdin.write(`${JSON.stringify(message)}\n`);
    for (;;) {
      const { value, done } = await lines.next();
      if (done) throw new Error(`${program} exited`);

      const received = JSON.parse(value);
      if (isLast(received)) return received;
    }
  };
}
