import { z } from 'zod';
import { SECOND_MS } from '../../../base/clock.ts';
import { within } from '../within.ts';
import type { WebApi } from './api.ts';

/** A message waits for its names, and must be acknowledged within three seconds. */
const TIMEOUT_MS = SECOND_MS;
const MOST_KEPT = 1000;

const User = z
  .object({ user: z.object({ name: z.string(), real_name: z.string().optional() }) })
  .transform(({ user }) => user.real_name || user.name);
const Conversation = z
  .object({ channel: z.object({ name: z.string() }) })
  .transform(({ channel }) => channel.name);

/** What people and channels are called. Events have only their ids. */
export class Names {
  readonly #known = new Map<string, string>();

  constructor(private readonly api: WebApi) {}

  /** The id stands in for a name that cannot be had. */
  async of(id: string, signal: AbortSignal): Promise<string> {
    const name = this.#known.get(id) ?? (await this.#lookUp(id, signal).catch(() => undefined));
    if (name === undefined) return id;

    if (this.#known.size >= MOST_KEPT) this.#known.clear();
    this.#known.set(id, name);
    return name;
  }

  #lookUp(id: string, signal: AbortSignal): Promise<string> {
    return within(TIMEOUT_MS, signal, (limited) =>
      /^[UW]/.test(id)
        ? this.api.call('users.info', { user: id }, User, limited)
        : this.api.call('conversations.info', { channel: id }, Conversation, limited),
    );
  }
}
