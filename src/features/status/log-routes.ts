import { open } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { codeOf } from '../../base/errors.ts';
import { PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { type Route, route } from '../../http/route.ts';

const TAIL_BYTES = 512 * 1024;

/** An entry's further lines are indented. */
const ENTRY = /^(\d{4}-\S+Z) (\w+) +([^\n]*(?:\n {4}[^\n]*)*)/gm;

const LogEntry = z.object({
  time: z.iso.datetime(),
  level: z.string().describe('debug, info, warn or error'),
  text: z.string(),
});
export type LogEntry = z.infer<typeof LogEntry>;

async function tailOf(path: string, maxBytes: number): Promise<Buffer> {
  const file = await open(path).catch((error) => {
    if (codeOf(error) !== 'ENOENT') throw error;
  });
  if (!file) return Buffer.alloc(0);

  try {
    const { size } = await file.stat();
    const length = Math.min(size, maxBytes);
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(length), position: size - length });
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}

export function logRoutes(logsDir: string): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/logs',
      summary: 'Read the last 512 KiB of a log, newest first',
      access: 'admin',
      query: Paging.extend({ name: z.enum(['server', 'runner']).default('server') }),
      answer: PageOf(LogEntry),
      async handle({ query }) {
        const path = join(logsDir, `${query.name}.log`);
        const current = await tailOf(path, TAIL_BYTES);
        const rotated = await tailOf(`${path}.1`, TAIL_BYTES - current.length);

        const entries = [...Buffer.concat([rotated, current]).toString().matchAll(ENTRY)].map(
          ([, time = '', level = '', text = '']) => ({ time, level, text: text.replaceAll('\n    ', '\n') }),
        );
        return pageOfAll(entries.reverse(), query);
      },
    }),
  ];
}
