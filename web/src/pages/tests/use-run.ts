import { createParser } from 'eventsource-parser';
import { useSyncExternalStore } from 'react';
import type { TestEvent } from '../../../../src/api.ts';
import { ApiError, openStream } from '../../api/client.ts';
import { Store } from '../../ui/store.ts';

interface Order {
  path: string;
  source: string;
  against?: string;
  repeat: number;
}

interface Run {
  order: Order;
  /** The latest. Until the server has accepted the order there is none. */
  event?: TestEvent;
  stop(): void;
}

const CUT_OFF = 'The connection to the server was lost before the tests had run. Run them again.';

/** By agent. A run is paid for, so it goes on, and its report stays, while other tabs and pages of the app are shown. */
const runs = new Store<Record<string, Run | undefined>>({});

export function useRun(agentId: string): Run | undefined {
  return useSyncExternalStore(runs.subscribe, runs.get)[agentId];
}

export function isUnderWay(run: Run | undefined): boolean {
  return !!run && (run.event?.type ?? 'progress') === 'progress';
}

export async function startRun(agentId: string, order: Order): Promise<void> {
  if (isUnderWay(runs.get()[agentId])) return;

  const controller = new AbortController();
  const set = (run: Run | undefined): void => runs.set({ ...runs.get(), [agentId]: run });
  const stop = (): void => {
    controller.abort();
    set(undefined);
  };
  const show = (event?: TestEvent): void => void (controller.signal.aborted || set({ order, event, stop }));

  show();
  try {
    const parser = createParser({ onEvent: ({ data }) => show(JSON.parse(data)) });
    const text = await openStream('tests/runs', order, controller.signal);
    await text.pipeTo(new WritableStream({ write: (chunk) => parser.feed(chunk) }));
    if (isUnderWay(runs.get()[agentId])) show({ type: 'error', message: CUT_OFF });
  } catch (error) {
    show({ type: 'error', message: error instanceof ApiError ? error.message : CUT_OFF });
  }
}
