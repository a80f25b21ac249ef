import type { Cluster } from './cluster.ts';
import type { Load } from './load.ts';
import { ordersIn } from './project.ts';
import type { Stored } from './stored.ts';

/**
 * What a person wrote is stored once and in order, and each reply reached them in order. Only one whose send a fault
 * may have cut off came twice, and only one that is shown as given up never came.
 */
export function* checkChannel(
  { messages, deliveries }: Stored,
  bot: Cluster['bot'],
  written: Load['written'],
  sentAmidFaults: number,
) {
  const givenUp = deliveries.flatMap(({ nextAt, notification }) =>
    nextAt === null ? [JSON.parse(notification).text] : [],
  );
  const mayRepeat = new Set(bot.sent.slice(0, sentAmidFaults).map(({ text }) => text));

  for (const [person, texts] of written) {
    const own = messages.filter(({ text }) => text.includes(`tell ${person}.`));
    const said = (role: string) => own.filter((message) => message.role === role).map(({ text }) => text);

    const stored = said('user').flatMap(ordersIn);
    const at = [...texts, undefined].findIndex((text, index) => text !== stored[index]);
    if (at >= 0)
      yield `${person} wrote "${texts[at]}" on Telegram, and "${stored[at]}" is stored in its place`;

    const [replies, arrived] = [said('agent'), bot.textsTo(person)];
    for (const reply of replies) {
      const copies = arrived.filter((text) => text === reply).length;
      const [least, most] = [givenUp.includes(reply) ? 0 : 1, mayRepeat.has(reply) ? 2 : 1];
      if (copies < least || copies > most) yield `"${reply}" reached Telegram ${copies} times`;
    }

    const order = replies.map((reply) => arrived.lastIndexOf(reply)).filter((index) => index >= 0);
    if (order.some((index, place) => index < (order[place - 1] ?? 0))) {
      yield `the replies to ${person} reached Telegram out of order`;
    }
  }
}
