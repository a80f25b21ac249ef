import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { packagePath } from '../src/base/package.ts';
import type { Bench } from './support/bench.ts';
import { median } from './support/measure.ts';

/** What the gateway adds to the first token of a harness's call, ceilings and ledger included. */
export default async function (bench: Bench) {
  const modelUrl = await bench.model();
  const outside = await timesOf(bench, modelUrl, 'off');
  const inside = await timesOf(bench, modelUrl, 'on');

  const directMs = median(outside.direct);
  bench.report('First token: a direct call', directMs, 'ms');
  bench.report('First token: through the gateway', median(outside.gateway), 'ms', { atMost: directMs + 2 });
  bench.report('First token: the same from a sandbox', median(inside.gateway), 'ms', {
    atMost: directMs + 2,
  });
}

async function timesOf(
  bench: Bench,
  modelUrl: string,
  sandbox: string,
): Promise<Record<'direct' | 'gateway', number[]>> {
  const dir = bench.folder({
    'agents/helper.book': 'Helper\n\nGOAL Help.\nHARNESS qwen-code\nENV DIRECT_URL CALLS\n',
    '.env': `OPENAI_API_KEY=dummy\nDIRECT_URL=${modelUrl}\nCALLS=${bench.isQuick ? 5 : 300}\n`,
  });
  const env = bench.environment();
  symlinkSync(packagePath('bench/programs/caller.mjs'), join(env.PATH ?? '', 'qwen'));

  const { client, stop } = await bench.retinue(dir, modelUrl, ['--sandbox', sandbox], env);
  const { id } = await client.call<{ id: string }>('POST', '/api/v1/agents/helper/chats', {});
  await client.call('POST', `/api/v1/chats/${id}/messages`, { text: 'Hello' });

  const agent = await client.call<{ id: string }>('GET', '/api/v1/agents/helper');
  const result = join(dir, '.retinue/agents', agent.id, 'times.json');
  while (!existsSync(result)) await delay(200);

  await stop();
  return JSON.parse(readFileSync(result, 'utf8'));
}
