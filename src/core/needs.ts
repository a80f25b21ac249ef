import * as z from 'zod';
import type { User } from './people/users.ts';

export const Need = z
  .object({
    kind: z
      .string()
      .describe('Such as approval, stopped, hold, outage, wait, broken-book, change, failure or report'),
    id: z
      .string()
      .describe('Among those of its kind. A new one is announced, so it stays while the need does'),
    agentId: z.string().nullable(),
    title: z.string().describe('One line, with no full stop'),
    text: z.string().describe('The cause, as plain text. It may be empty'),
    link: z.string().describe('The path in the web app where the reader can deal with it'),
    until: z.iso.datetime().nullable().describe('When it ends by itself, or is next tried'),
    needsAction: z.boolean().describe('False for a wait that this reader need only know of'),
    detail: z.unknown().optional().describe('The thing itself, as its own route gives it'),
  })
  .meta({ id: 'Need' });

/** Something that a person should act on or know of. */
export type Need = z.infer<typeof Need>;

/** Gives the needs of one feature that this person may see. It is asked often, so it reads only a few rows. */
export type NeedSource = (user: User) => Promise<Need[]> | Need[];

/** Fills in what is usual: it is about no agent, has no end, and the reader can act on it. */
export function need(fields: Pick<Need, 'kind' | 'id' | 'title' | 'link'> & Partial<Need>): Need {
  return { agentId: null, text: '', until: null, needsAction: true, ...fields };
}

/** Everything that needs a person. Home, the badge, the tab's title and `retinue status` all go by it. */
export class Needs {
  readonly #sources: NeedSource[] = [];

  add(source: NeedSource): void {
    this.#sources.push(source);
  }

  /** In the order of the features. */
  async of(user: User): Promise<Need[]> {
    return (await Promise.all(this.#sources.map((source) => source(user)))).flat();
  }
}
