#!/usr/bin/env node
// Stands in for a harness. It times the first token of calls through the gateway and, if it can, of direct ones.
import { once } from 'node:events';
import { renameSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';

const { OPENAI_BASE_URL, OPENAI_API_KEY, DIRECT_URL, CALLS } = process.env;
const body = JSON.stringify({ messages: [{ role: 'user', content: 'word '.repeat(8000) }] });

async function firstTokenMs(url) {
  const sentAt = performance.now();
  const headers = { authorization: `Bearer ${OPENAI_API_KEY}` };
  const [answer] = await once(
    request(`${url}/chat/completions`, { method: 'POST', headers }).end(body),
    'response',
  );
  if (answer.statusCode !== 200) throw new Error(`${url} answered ${answer.statusCode}`);

  let firstAt;
  for await (const _ of answer) firstAt ??= performance.now();
  // A harness runs its tools between calls, and the last call is booked meanwhile.
  await new Promise((resolve) => setTimeout(resolve, 20));
  return firstAt - sentAt;
}

const times = { gateway: [], direct: [] };
for (let call = 0; call < Number(CALLS); call++) {
  times.gateway.push(await firstTokenMs(OPENAI_BASE_URL));
  if (!process.env.HTTP_PROXY) times.direct.push(await firstTokenMs(DIRECT_URL));
}
writeFileSync('times.part', JSON.stringify(times));
renameSync('times.part', 'times.json');
