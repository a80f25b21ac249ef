import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import * as z from 'zod';

export interface Received {
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
}

interface Answer {
  status: number;
  headers?: Record<string, string>;
  body?: string;
}

const plainText = (max: number) =>
  z.object({ type: z.literal('plain_text'), text: z.string().min(1).max(max) });

/** Block Kit: at most 50 blocks, a header of 150 characters, a section of 3,000, and a text of 4,000 unsplit. */
const SlackMessage = z.object({
  text: z.string().min(1).max(4000),
  blocks: z
    .array(
      z.discriminatedUnion('type', [
        z.object({ type: z.literal('header'), text: plainText(150) }),
        z.object({ type: z.literal('section'), text: plainText(3000) }),
        z.object({
          type: z.literal('context'),
          elements: z.array(z.object({ text: z.string().max(3000) })).max(10),
        }),
      ]),
    )
    .max(50),
});

/** Execute Webhook: content of 2,000 characters, and only the flags that suppress embeds or notifications. */
const DiscordMessage = z.object({
  content: z.string().min(1).max(2000),
  flags: z.literal([4, 4096, 4100]).optional(),
});

const richText = z.object({
  type: z.literal('RichTextBlock'),
  inlines: z.array(z.object({ type: z.literal('TextRun'), text: z.string().min(1) })),
});

/** A workflow posts each attachment, which must be an Adaptive Card of a version that Teams can show. */
const TeamsMessage = z.object({
  type: z.literal('message'),
  attachments: z
    .array(
      z.object({
        contentType: z.literal('application/vnd.microsoft.card.adaptive'),
        content: z.object({
          type: z.literal('AdaptiveCard'),
          version: z.enum(['1.2', '1.3', '1.4', '1.5']),
          body: z.array(richText.or(z.object({ type: z.literal('Container'), items: z.array(richText) }))),
          actions: z.array(z.object({ type: z.literal('Action.OpenUrl'), url: z.url() })),
        }),
      }),
    )
    .min(1),
});

export const PATHS = {
  slack: '/services/T0000/B0000/SECRETPATH',
  discord: '/api/webhooks/1234/SECRETPATH',
  teams: '/workflows/SECRETPATH/triggers/manual/paths/invoke?api-version=1&sig=a-b_c&format=teams',
  ntfy: '/topic-SECRETPATH?format=ntfy',
  webhook: '/own/SECRETPATH',
};

export function isWithinLimits(service: string, { body, url }: Pick<Received, 'body' | 'url'>): boolean {
  if (service === 'slack') return SlackMessage.safeParse(JSON.parse(body)).success;
  if (service === 'discord') return DiscordMessage.safeParse(JSON.parse(body)).success;
  // Of its 28 KB, a message of 24,453 bytes has been seen to take 28,897.
  if (service === 'teams')
    return Buffer.byteLength(body) < 24_000 && TeamsMessage.safeParse(JSON.parse(body)).success;
  if (service !== 'ntfy') return true;

  // A message of 4,096 bytes becomes an attachment, and a title may have 1 KB.
  return (
    body !== '' &&
    Buffer.byteLength(body) < 4096 &&
    Buffer.byteLength(url.searchParams.get('title') ?? '') <= 1024
  );
}

/** Slack, Discord, Teams, ntfy and a receiver of one's own, on loopback. Each refuses what is past its documented limits. */
export async function mockServices() {
  const server = createServer(async (incoming, response) => {
    const url = new URL(incoming.url ?? '', base);
    const received = { url, headers: incoming.headers, body: await readText(incoming) };
    const service = Object.entries(PATHS).find(([, path]) => path.startsWith(url.pathname))?.[0] ?? '';
    services.tries.push(received);

    const answer = isWithinLimits(service, received) ? await services.answer(received) : { status: 400 };
    if (answer.status < 300) services.accepted.push(received);
    response.writeHead(answer.status, answer.headers).end(answer.body);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());

  const base = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const services = {
    urlOf: (service: keyof typeof PATHS) => base + PATHS[service],
    tries: [] as Received[],
    accepted: [] as Received[],
    answer: (_: Received): Answer | Promise<Answer> => ({ status: 200 }),
    /** Waits until that many were accepted, and returns their bodies. */
    async json(count: number) {
      await expect.poll(() => services.accepted.length).toBeGreaterThanOrEqual(count);
      return services.accepted.map(({ body }) => JSON.parse(body));
    },
  };
  return services;
}
