import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../src/base/package.ts';
import { typed } from '../support/cue.ts';
import { callTool, type Script } from '../support/model.ts';

/** What a release says of the project that it made. Its secrets open nothing but that project. */
export interface Recording {
  time: string;
  member: { name: string; password: string; key: string };
  /** The path of its URL. */
  webhook: string;
  ids: Record<'chat' | 'queuedTurn' | 'askingTurn' | 'approval' | 'plan', string>;
  /** The answer to a GET of each path. */
  answers: Record<string, object>;
}

export const FIXTURES = packagePath('test/fixtures');

export function releases() {
  return readdirSync(FIXTURES).filter((name) => name.startsWith('release-'));
}

export function readJson<Value>(release: string, name: string): Value {
  return JSON.parse(readFileSync(join(FIXTURES, release, name), 'utf8'));
}

/** A model that calls the tool that a message names, and otherwise repeats the message. */
export const obey: Script = (request) => {
  const [, tool, input] = typed(request).match(/^Call (\w+) with (.*)$/) ?? [];
  if (!tool || !input) return `Heard: ${typed(request)}`;
  return request.toolResults.length > 0 ? 'Done.' : callTool(tool, JSON.parse(input));
};
