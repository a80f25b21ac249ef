import type { Bench } from './support/bench.ts';
import { HELPER, PARALLEL_CHATS, type Running, throughput } from './support/contender.ts';
import { cpuMs, median, repeat } from './support/measure.ts';

const TURNS_EACH = 3;
const PREFIXED = ['Anthropic', 'Gemini', 'OpenRouter', 'Mistral', 'DeepSeek'];

interface Server extends Pick<Running, 'pid' | 'newChat'> {
  name: string;
  samples: Record<'firstTokenMs' | 'turnsPerSecond' | 'cpuMs', number[]>;
}

/** Each with its model, and the lines of `.env` that lead it to the mock. */
const routesTo = (url: string) => [
  { name: 'Chat Completions, by our own client', model: 'mock', variables: '' },
  { name: 'OpenAI', model: 'mock', variables: 'OPENAI_PROTOCOL=responses' },
  ...PREFIXED.map((name) => ({
    name,
    model: `${name.toLowerCase()}/mock`,
    variables: `${name.toUpperCase()}_BASE_URL=${url}/${name}\n${name.toUpperCase()}_API_KEY=dummy`,
  })),
];

/** Whole turns through each provider's package, beside the plain path. */
export default async function (bench: Bench) {
  const modelUrl = await bench.model();
  const servers: Server[] = [];
  for (const { name, model, variables } of routesTo(modelUrl)) {
    const flags = ['--model', model, '--max-parallel', String(PARALLEL_CHATS)];
    const { child, client } = await bench.retinue(
      bench.folder({ ...HELPER, '.env': variables }),
      modelUrl,
      flags,
    );
    const newChat = () => client.chat('helper');

    await throughput({ newChat }, bench.isQuick ? 1 : 10);
    const samples = { firstTokenMs: [], turnsPerSecond: [], cpuMs: [] };
    servers.push({ name, pid: child.pid, newChat, samples });
  }

  // The servers take turns in small helpings, since the machine's own speed drifts.
  await repeat(bench.isQuick ? 1 : 15, async () => {
    const chats = await Promise.all(
      servers.map(async (server) => ({ ...server, chat: await server.newChat() })),
    );
    await repeat(10, async () => {
      for (const { chat, samples } of chats) samples.firstTokenMs.push(await chat('Hello'));
    });

    for (const { pid, newChat, samples } of servers) {
      const cpuBefore = cpuMs(pid);
      samples.turnsPerSecond.push(await throughput({ newChat }, TURNS_EACH));
      samples.cpuMs.push((cpuMs(pid) - cpuBefore) / (TURNS_EACH * PARALLEL_CHATS));
    }
  });

  for (const { name, samples } of servers) {
    bench.report(`${name}: first token, p50`, median(samples.firstTokenMs), 'ms');
    bench.report(`${name}: turns a second, 32 chats`, median(samples.turnsPerSecond), '/s');
    bench.report(`${name}: server CPU for each of those`, median(samples.cpuMs), 'ms');
  }
}
