import fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeAddress, destinationOf, type Format } from '../../../src/features/notify/address.ts';
import { payloadOf } from '../../../src/features/notify/formats.ts';
import { isWithinLimits } from '../../support/services.ts';

const LINK = 'https://retinue.test/chats/1';
const PIECES = [
  '<!channel>',
  '<@U1>',
  '@everyone',
  '@here',
  '[a](https://b.test)',
  '`',
  '```',
  '*',
  '&',
  '\n',
  '\u001b[2J',
  '🙂',
  '{{DATE(2027-01-04T08:00:00Z)}}',
  'ř',
  ' ',
];
const awkward = fc
  .array(fc.tuple(fc.constantFrom(...PIECES), fc.constantFrom(1, 2, 7, 1500)), { maxLength: 8 })
  .map((runs) => runs.map(([piece, times]) => piece.repeat(times)).join(''));

/** For any name and any reply: the body, once it is known to be within the service's limits. */
function always(format: Format, check: (body: string) => void) {
  const property = fc.property(awkward, awkward, (name, text) => {
    const about = {
      id: '1',
      chatId: '1',
      turnId: '1',
      agent: { id: 'a', slug: 'a', name },
      link: LINK,
      createdAt: 0,
    };
    const letter = { ...about, type: 'report' as const, title: `${name} reports`, text };
    const { body, query } = payloadOf(format, letter, { now: 0, secret: undefined });

    expect(isWithinLimits(format, { body, url: new URL(`${LINK}?${new URLSearchParams(query)}`) })).toBe(
      true,
    );
    check(body);
  });
  fc.assert(property, { seed: 9, numRuns: 150 });
}

test('nothing that an agent says can ping, link or format in Slack', () =>
  always('slack', (body) => {
    const { text, mrkdwn, blocks } = JSON.parse(body);
    expect(mrkdwn).toBe(false);
    expect(text).not.toMatch(/@(here|everyone|channel)/);
    for (const shown of [text, blocks[0].text.text, blocks[1].text.text]) {
      expect(shown).not.toMatch(/[<>]|&(?!amp;|lt;|gt;)/);
    }
  }));

test('nothing that an agent says can ping or leave its code block in Discord', () =>
  always('discord', (body) => {
    const { content, allowed_mentions } = JSON.parse(body);
    expect(allowed_mentions).toEqual({ parse: [] });
    expect(content.match(/```/g)).toHaveLength(2);
    expect(content.endsWith(`\n\`\`\`\n<${LINK}>`)).toBe(true);
  }));

test('nothing that an agent says is read as Markdown or as a date in Teams', () =>
  always('teams', (body) => expect(body).not.toMatch(/"TextBlock"|\{\{/)));

test('a message for ntfy is whole characters, and never long enough to become an attachment', () =>
  always('ntfy', (body) => expect(body).not.toMatch(/\p{Surrogate}/u)));

test.each([
  ['https://hooks.slack.com/services/T01/B02/abc', 'slack'],
  ['https://discord.com/api/webhooks/123/a-b_c?thread_id=4', 'discord'],
  [
    'https://a.b.environment.api.powerplatform.com/powerautomate/automations/direct/workflows/1/triggers/manual/paths/invoke?sp=%2Ftriggers%2Fmanual%2Frun&sig=a',
    'teams',
  ],
  ['https://prod-1.westus.logic.azure.com/workflows/1/triggers/manual/paths/invoke?sig=a', 'teams'],
  ['https://ntfy.sh/topic', 'ntfy'],
  ['https://push.example.com/topic?format=ntfy', 'ntfy'],
  ['https://example.com/in?format=json', 'webhook'],
])('%s is sent as %s', (address, format) => {
  const destination = destinationOf(address, {});
  expect(destination.format).toBe(format);
  expect(destination.url.href).toBe(address.replace('?format=ntfy', ''));
});

test('a login in an address becomes a header, and is never shown', () => {
  const address = 'https://dana:p%40ss@ntfy.example.com/topic';

  expect(destinationOf(address, {})).toMatchObject({
    url: new URL('https://ntfy.example.com/topic'),
    authorization: `Basic ${btoa('dana:p@ss')}`,
  });
  expect(describeAddress(address)).toBe('ntfy.example.com/…');
});
