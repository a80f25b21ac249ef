import { expect } from 'vitest';
import type { SlotView } from '../../../src/features/plans/view.ts';
import { ManualClock } from '../../support/clock.ts';
import { type Setup, testServer } from '../../support/server.ts';

export const helperWith = (lines: string) => ({ 'agents/helper.book': `Helper\n\n${lines}\n` });

export const stall = () => new Promise<never>(() => {});

/** A server whose clock stands at 08:00 UTC on Monday, 4 January 2027, until it is moved. */
export async function planRig(setup: Setup & { clock?: ManualClock } = {}) {
  const clock = setup.clock ?? new ManualClock();
  const server = await testServer({ ...setup, clock });
  const { api } = server;

  /** Oldest first. */
  const slots = async (id: string): Promise<SlotView[]> =>
    (await api.get(`plans/${id}/slots?limit=1000`)).items.reverse();
  const goalChat = async (): Promise<string> => (await api.get('agents/helper/chats?kind=goal')).items[0].id;

  return {
    server,
    api,
    clock,
    model: server.model,
    slots,
    goalChat,
    set: (fields: object) => api.post('agents/helper/plans', { message: 'Check.', ...fields }),
    plan: (id: string) => api.get(`plans/${id}`),
    plans: async (query = '') => (await api.get(`agents/helper/plans${query}`)).items,
    notices: async () => api.texts(await goalChat(), 'notice'),

    /** Waits until the plan's record is this: an outcome, or for a fired slot, the state of its turn. */
    async recorded(id: string, ...expected: string[]) {
      const summary = async () =>
        (await slots(id)).map((slot) => (slot.outcome === 'fired' ? slot.turnState : slot.outcome));
      await expect.poll(summary).toEqual(expected);
      return slots(id);
    },
  };
}
