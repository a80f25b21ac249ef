import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { fenced } from '../../base/fenced.ts';
import { pageOf, paragraphs } from '../../base/text.ts';
import type { Core } from '../../core/core.ts';
import {
  type Ability,
  type Attempt,
  defineTool,
  type Preparation,
  type Tool,
} from '../../core/runner/ability.ts';
import type { Reader } from '../../db/tables.ts';
import { admitDeliveries } from './backlog.ts';
import { loadsOf, requireDelivery } from './delivery.ts';
import { cutMessage, digestFor, listFrom, PAGE_CHARS, READ_TOOL, WARNING } from './message.ts';
import { requireWebhook } from './webhook.ts';

const Reading = z.object({
  from: z.int32().optional().describe('Lists the deliveries from this number back'),
  number: z.int32().optional().describe('Or reads this one delivery'),
  offset: z.int().min(0).default(0).describe('The character of that delivery to begin at'),
});

/** A model is given a page of its deliveries, and can read the rest. */
export function webhooksAbility(core: Core): Ability {
  return {
    admit: (tx, turn) => admitDeliveries(tx, core, turn),
    prepare: async (attempt) => (attempt.turn.source === 'webhook' ? fit(core.db, attempt) : {}),
  };
}

/** The stored message is whole, since only an attempt knows its harness and its window. */
async function fit(
  reader: Reader,
  { turn, text, capabilities, windowTokens }: Attempt,
): Promise<Preparation> {
  const { hasTools, isProgram } = capabilities;
  const load = (await loadsOf(reader, [turn.id])).get(turn.id);
  const tools = load && [readTool(reader, load.webhookId)];
  // A character for each token is about a quarter of the window. A model that cannot read on gets all of that.
  const chars = hasTools ? Math.min(PAGE_CHARS, windowTokens) : windowTokens;

  if (load && load.size > 1) {
    if (isProgram || chars >= PAGE_CHARS) return { tools };
    const webhook = await requireWebhook(reader, load.webhookId);
    return { tools, text: await digestFor(reader, webhook, turn.id, load.size, chars) };
  }

  const cut = !isProgram && cutMessage(text, chars, hasTools ? load?.newest : undefined);
  return cut ? { tools, text: cut } : {};
}

function readTool(reader: Reader, webhookId: string): Tool {
  return defineTool({
    name: READ_TOOL,
    description: 'Reads the webhook deliveries of this message that were left out or cut short.',
    input: Reading,

    async run({ from, number, offset }, { turn, windowTokens }) {
      const pageChars = Math.min(PAGE_CHARS, Math.floor(windowTokens / 2));
      if (number === undefined)
        return (await listFrom(reader, turn.id, { from, pageChars })) || 'There are no more.';

      const { turnId, selection, body } = await requireDelivery(reader, webhookId, number);
      if (turnId !== turn.id) {
        throw new Fault('not-found', 'unknown_delivery', `Delivery ${number} is not of this message.`);
      }
      const text = selection ?? body;
      const page = pageOf(text, offset, pageChars);
      const end = offset + page.length;
      return paragraphs(fenced(page), end < text.length && `It goes on at offset ${end}.`);
    },

    toText: (text) => paragraphs(`Each delivery is ${WARNING}`, text),
  });
}
