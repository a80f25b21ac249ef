import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { fenced } from '../../base/fenced.ts';
import { paragraphs } from '../../base/text.ts';
import type { Core } from '../../core/core.ts';
import { type Ability, defineTool, type Tool } from '../../core/runner/ability.ts';
import type { Reader } from '../../db/tables.ts';
import { admitDeliveries } from './backlog.ts';
import { loadsOf, requireDelivery } from './delivery.ts';
import { listFrom, PAGE_CHARS, READ_TOOL, WARNING } from './message.ts';

const Reading = z.object({
  from: z.int32().optional().describe('Lists the deliveries from this number back'),
  number: z.int32().optional().describe('Or reads this one delivery'),
  offset: z.int().min(0).default(0).describe('The character of that delivery to begin at'),
});

/** A turn that answers several deliveries can read those that its message had no room for. */
export function webhooksAbility(core: Core): Ability {
  return {
    admit: (tx, turn) => admitDeliveries(tx, core, turn),

    async prepare({ turn }) {
      const load = turn.source === 'webhook' && (await loadsOf(core.db, [turn.id])).get(turn.id);
      return load && load.size > 1 ? { tools: [readTool(core.db, load.webhookId)] } : {};
    },
  };
}

function readTool(reader: Reader, webhookId: string): Tool {
  return defineTool({
    name: READ_TOOL,
    description: 'Reads the webhook deliveries of this message that were left out or cut short.',
    input: Reading,

    async run({ from, number, offset }, { turn }) {
      if (number === undefined) return (await listFrom(reader, turn.id, { from })) || 'There are no more.';

      const { turnId, selection, body } = await requireDelivery(reader, webhookId, number);
      if (turnId !== turn.id) {
        throw new Fault('not-found', 'unknown_delivery', `Delivery ${number} is not of this message.`);
      }
      const text = selection ?? body;
      const end = offset + PAGE_CHARS;
      return paragraphs(fenced(text.slice(offset, end)), end < text.length && `It goes on at offset ${end}.`);
    },

    toText: (text) => paragraphs(`Each delivery is ${WARNING}`, text),
  });
}
