import { z } from 'zod';

// What Slack documents of a message, and the two limits that its own trackers add.

const flag = z.boolean().optional();
const Style = z.strictObject({ bold: flag, italic: flag, strike: flag, code: flag }).optional();
const words = (most = Infinity) => z.string().min(1).max(most);

const Inline = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('text'), text: words(), style: Style }),
  z.strictObject({ type: z.literal('link'), url: words(3000), text: words().optional(), style: Style }),
]);

const Stretch = z.strictObject({
  type: z.enum(['rich_text_section', 'rich_text_quote', 'rich_text_preformatted']),
  elements: z.array(Inline).min(1),
});

const Button = z.strictObject({
  type: z.literal('button'),
  text: z.strictObject({ type: z.literal('plain_text'), text: words(75) }),
  action_id: words(255),
  value: words(2000),
});

const Buttons = z
  .array(Button)
  .min(1)
  .max(25)
  .refine((buttons) => new Set(buttons.map(({ action_id }) => action_id)).size === buttons.length);

/** Only the kinds that can alert nobody. */
const Blocks = z
  .array(
    z.discriminatedUnion('type', [
      z.strictObject({ type: z.literal('rich_text'), elements: z.array(Stretch).min(1) }),
      z.strictObject({ type: z.literal('actions'), elements: Buttons }),
    ]),
  )
  .max(50);
export type Blocks = z.infer<typeof Blocks>;

/** Slack's error for a message, if it has one. `blocks` is JSON. */
export function faultInMessage(text = '', blocks = '[]'): string | undefined {
  if (text === '') return 'no_text';
  if (Buffer.byteLength(text) > 4000) return 'msg_too_long';
  if (blocks.length > 13_000) return 'msg_blocks_too_long';
  return Blocks.safeParse(JSON.parse(blocks)).success ? undefined : 'invalid_blocks';
}

/** The scope that each method needs. */
export const SCOPES: Record<string, string> = {
  'chat.postMessage': 'chat:write',
  'chat.postEphemeral': 'chat:write',
  'chat.update': 'chat:write',
  'files.info': 'files:read',
  'files.getUploadURLExternal': 'files:write',
  'files.completeUploadExternal': 'files:write',
  'users.info': 'users:read',
  'bots.info': 'users:read',
  'conversations.history': 'im:history',
  'conversations.replies': 'im:history',
  'users.conversations': 'channels:read',
  'conversations.info': 'channels:read',
};

/** Calls a minute. Messages may go at one a second, in bursts. */
export const RATES: Record<string, number> = {
  'apps.connections.open': 50,
  'chat.postMessage': 60,
  'chat.update': 50,
  'conversations.history': 50,
  'conversations.replies': 50,
};
