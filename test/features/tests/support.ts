import { createParser } from 'eventsource-parser';
import { expect } from 'vitest';
import type { TestEvent, TestReport } from '../../../src/api.ts';
import type { Api } from '../../support/api.ts';

export const BOOK = 'agents/helper.book';
export const TESTS = 'agents/helper.test.yaml';

export async function runTests(api: Api, order: object = {}): Promise<TestReport> {
  const response = await api.fetch('/api/v1/tests/runs', {
    method: 'POST',
    body: JSON.stringify({ path: BOOK, ...order }),
  });
  const text = await response.text();
  expect(response.status, text).toBe(200);

  const events: TestEvent[] = [];
  createParser({ onEvent: ({ data }) => events.push(JSON.parse(data)) }).feed(text);
  const last = events.at(-1);
  if (last?.type !== 'report') throw new Error(JSON.stringify(last));
  return last.report;
}

/** The first run of each case, by the case's name. */
export function runsOf({ cases }: TestReport) {
  return Object.fromEntries(cases.map(({ name, current }) => [name, current.runs[0]]));
}
