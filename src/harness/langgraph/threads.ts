import { Client } from '@langchain/langgraph-sdk/client';
import { DAY_MS, SECOND_MS } from '../../base/clock.ts';

export interface Endpoint {
  url: string;
  fetch?: typeof fetch;
  name: string;
  apiKey: string | null;
}

/** Marks the threads that we may clear. A graph can make others for itself. */
export const OUR_THREAD = { made_by: 'retinue' };

/** docs/langgraph.md states this. */
const THREAD_LIFE_MS = 30 * DAY_MS;
/** An attempt makes at most one thread, so this keeps up, and holds no reply back for long. */
const MOST_CLEARED = 5;
const CLEARING_MS = 5 * SECOND_MS;

export function clientOf({ url, apiKey, fetch }: Endpoint): Client {
  // The queue owns retries.
  return new Client({ apiUrl: url, apiKey, callerOptions: { maxRetries: 0, fetch } });
}

/** Deletes a few threads that are long out of use. The server holds them all in memory, and saves them as a whole. */
export async function clearIdleThreads(endpoint: Endpoint, now: number): Promise<void> {
  const { threads } = clientOf(endpoint);
  const signal = AbortSignal.timeout(CLEARING_MS);

  const oldest = await threads.search({
    metadata: OUR_THREAD,
    sortBy: 'updated_at',
    sortOrder: 'asc',
    select: ['thread_id', 'updated_at'],
    limit: MOST_CLEARED,
    signal,
  });
  for (const { thread_id, updated_at } of oldest) {
    if (Date.parse(updated_at) < now - THREAD_LIFE_MS) await threads.delete(thread_id, { signal });
  }
}
