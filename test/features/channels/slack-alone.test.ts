import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../../src/base/clock.ts';
import { Outbound } from '../../../src/base/outbound.ts';
import type { Incoming } from '../../../src/features/channels/channel.ts';
import { runsOf, textOf } from '../../../src/features/channels/rich-text.ts';
import { openBot } from '../../../src/features/channels/services.ts';
import { compose } from '../../../src/features/channels/slack/compose.ts';
import { manifestOf } from '../../../src/features/channels/slack/manifest.ts';
import { scratch } from '../../support/scratch.ts';
import { startSlack } from '../../support/slack.ts';
import { faultInMessage, SCOPES } from '../../support/slack-rules.ts';
import { forwardProxy, ownCertificate } from '../../support/tunnel.ts';

// The Slack channel with no server behind it.

const messagesOf = (text: string) =>
  compose({ id: '1', title: '', text, files: [], buttons: [] }).flatMap((part) =>
    'text' in part ? part : [],
  );

function open(api: string, env: Record<string, string>) {
  const outbound = new Outbound(() => env, '.');
  onTestFinished(() => outbound.stop());
  const line = { service: 'slack' as const, variables: ['BOT', 'APP'], api };
  return openBot(line, { env, outbound, clock: systemClock }, new AbortController().signal);
}

test('Markdown becomes rich text, in which a mention stays text', () => {
  const [message] = messagesOf(
    '**Hi**<!here>[a](https://a.test)\n\n> `b`\n\n```js\n<@U1>\n```\n\n[c](slack://open)',
  );

  expect(message.text).toBe('Hi&lt;!here&gt;a\n\nb\n\n&lt;@U1&gt;\n\nc');
  expect(message.blocks[0].elements).toEqual([
    {
      type: 'rich_text_section',
      elements: [
        { type: 'text', text: 'Hi', style: { bold: true } },
        { type: 'text', text: '<!here>' },
        { type: 'link', text: 'a', url: 'https://a.test/' },
      ],
    },
    { type: 'rich_text_quote', elements: [{ type: 'text', text: 'b', style: { code: true } }] },
    { type: 'rich_text_preformatted', elements: [{ type: 'text', text: '<@U1>' }] },
    { type: 'rich_text_section', elements: [{ type: 'text', text: 'c' }] },
  ]);
});

test("any reply is within Slack's limits, mentions nobody and loses nothing", () => {
  const long = `[l](https://a.test/${'x'.repeat(2900)})`;
  const words = [
    '<!channel>',
    '<@U1>',
    '&',
    '**b** ',
    '`c` ',
    '\n\n',
    '\n```\n',
    '\n> ',
    '\n- ',
    '字',
    '👩‍👩‍👧',
    'a ',
  ];
  const repeated = fc
    .tuple(fc.constantFrom(...words), fc.constantFrom(1, 2, 450))
    .map(([word, times]) => word.repeat(times));
  const bare = (text: string) => text.replace(/\s/g, '');

  fc.assert(
    fc.property(fc.array(fc.oneof(repeated, fc.constant(long)), { maxLength: 8 }), (pieces) => {
      const messages = messagesOf(pieces.join(''));
      for (const { text, blocks } of messages) {
        expect(faultInMessage(text, JSON.stringify(blocks))).toBeUndefined();
        expect(text).not.toMatch(/[<>]/);
      }

      const shown = [...JSON.stringify(messages.map(({ blocks }) => blocks)).matchAll(/"text":("[^"]*")/g)];
      expect(bare(shown.map(([, text]) => JSON.parse(text)).join(''))).toBe(
        bare(textOf(runsOf(pieces.join('')))),
      );
    }),
    { numRuns: 25 },
  );
});

test('the manifest asks for the scopes that are used, under a name that Slack takes', () => {
  const { display_information, features, oauth_config } = manifestOf(`Zoë's ${'long '.repeat(9)}`);
  const ofEvents = ['app_mentions:read', 'im:history'];

  expect(new Set(oauth_config.scopes.bot)).toEqual(
    new Set([...Object.values(SCOPES), ...ofEvents, 'groups:read', 'channels:history', 'groups:history']),
  );
  expect(display_information.name).toHaveLength(35);
  expect(features.bot_user.display_name).toMatch(/^zoe-s-[a-z-]+$/);
});

test('each slip with the tokens is named', async () => {
  const slack = await startSlack();
  onTestFinished(slack.close);
  const [BOT, APP] = [slack.botToken, slack.appToken];

  await expect(open(slack.url, { BOT: APP, APP: BOT })).rejects.toThrow('BOT holds the wrong kind of token');
  await expect(open(slack.url, { BOT: 'xoxb-2', APP })).rejects.toThrow('Slack refuses BOT (invalid_auth)');
  await expect(open(slack.url, { BOT, APP: 'xapp-2' })).rejects.toThrow(/refuses APP .*connections:write/);
  expect(await open(`${slack.url}/api`, { BOT, APP })).toMatchObject({ id: 'T1/U0BOT', name: '@helper' });

  slack.appId = 'A0OTHERAPP';
  await expect(open(slack.url, { BOT, APP })).rejects.toThrow('BOT and APP belong to different Slack apps');
});

test("calls and the WebSocket go through a company's proxy, and trust its authority", async () => {
  const dir = scratch({});
  const slack = await startSlack(Date.now, { host: 'slack.test', ...ownCertificate(dir, 'DNS:slack.test') });
  onTestFinished(slack.close);

  // Only the proxy knows where that name leads.
  const network = { HTTPS_PROXY: (await forwardProxy()).url, SSL_CERT_FILE: join(dir, 'ca.pem') };
  const bot = await open(slack.url, { BOT: slack.botToken, APP: slack.appToken, ...network });

  const received: (Incoming | null)[] = [];
  const stopping = new AbortController();
  const receive = async (message: Incoming | null) => {
    received.push(message);
    stopping.abort();
  };
  slack.write('U1', 'Hello');
  await bot.listen(
    { cursor: null, connected: async () => {}, homes: async () => [], press: async () => '', receive },
    stopping.signal,
  );

  expect(received).toMatchObject([{ text: 'Hello', account: { id: 'T1/U1', name: 'Person U1' } }]);
  expect(slack.sockets.unacknowledged.size).toBe(0);
});
