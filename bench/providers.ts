import type { Bench } from './support/bench.ts';
import { HELPER, PARALLEL_CHATS, throughput } from './support/contender.ts';
import { cpuMs, median, memoryMib, repeat } from './support/measure.ts';

const PREFIXED = ['Anthropic', 'Gemini', 'OpenRouter', 'Mistral', 'DeepSeek'];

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
  const servers = [];
  for (const { name, model, variables } of routesTo(modelUrl)) {
    const flags = ['--model', model, '--max-parallel', String(PARALLEL_CHATS)];
    const { child, client } = await bench.retinue(
      bench.folder({ ...HELPER, '.env': variables }),
      modelUrl,
      flags,
    );
    const newChat = () => client.chat('helper');

    await (await newChat())('Hello');
    const mib = memoryMib(child.pid);
    await throughput({ newChat }, bench.isQuick ? 1 : 5);
    servers.push({ name, pid: child.pid, newChat, mib, rounds: [] as number[][] });
  }

  // By turns, since the machine's own speed drifts.
  for (let round = 0; round < (bench.isQuick ? 1 : 5); round++) {
    for (const { pid, newChat, rounds } of servers) {
      const chat = await newChat();
      const cpuBefore = cpuMs(pid);
      const firstTokens = await repeat(20, () => chat('Hello'));
      const cpuMsPerTurn = (cpuMs(pid) - cpuBefore) / firstTokens.length;
      rounds.push([median(firstTokens), cpuMsPerTurn, await throughput({ newChat }, bench.isQuick ? 1 : 5)]);
    }
  }

  for (const { name, mib, rounds } of servers) {
    const figure = (index: number) => median(rounds.map((round) => round[index] ?? Number.NaN));
    bench.report(`${name}: first token, p50`, figure(0), 'ms');
    bench.report(`${name}: server CPU a turn`, figure(1), 'ms');
    bench.report(`${name}: turns a second, 32 chats`, figure(2), '/s');
    bench.report(`${name}: memory after a first turn`, mib, 'MiB');
  }
}
