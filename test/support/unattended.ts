import type { Api } from './api.ts';

export const usageLimit = (seconds: number) => ({
  status: 429,
  headers: { 'retry-after': String(seconds) },
  body: { error: { code: 'insufficient_quota', message: 'You have used up your quota' } },
});

export const OUTAGE = { status: 500, body: { error: { message: 'The model fell over' } } };

/** Every turn, newest first. */
export const turnsOf = async (api: Api) => (await api.get('turns?limit=1000')).items;

/** Calls a new webhook of an agent, which is the shortest way to an unattended turn. Returns the turn's id. */
export async function nudge(api: Api, agent = 'helper'): Promise<string> {
  const { url } = await api.post(`agents/${agent}/hooks`, { label: 'nudge' });
  return JSON.parse(await (await fetch(url, { method: 'POST', body: 'Look.' })).text()).turnId;
}
