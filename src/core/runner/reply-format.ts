import { runInNewContext } from 'node:vm';
import { dereference, validate } from '@cfworker/json-schema';
import { messageOf } from '../../base/errors.ts';
import { clip, paragraphs } from '../../base/text.ts';
import type { ReplyFormat } from '../../harness/contract.ts';
import type { AttemptRow } from '../turns/attempts.ts';
import type { Turn, TurnError } from '../turns/turn.ts';

// A reply that a program will read. Every harness is asked for the format, and none is trusted to keep to it.

const WRONG_FORMAT = 'wrong_format';
/** A schema's patterns and references can take any time to check, and the server has one thread. */
const CHECK_MS = 1000;
const ANY_OBJECT = { type: 'object' };

type Schema = Record<string, unknown>;

export function formatOf({ replyFormat }: Turn, earlier: AttemptRow[] = []): ReplyFormat | undefined {
  return replyFormat === null ? undefined : { ...JSON.parse(replyFormat), wasMissed: !!lastMiss(earlier) };
}

export function describeFormat(turn: Turn, earlier: AttemptRow[]): string {
  const format = formatOf(turn);
  if (!format) return '';

  const miss = lastMiss(earlier);
  return paragraphs(
    `A program reads your final message, which must be JSON and nothing else. It must match this JSON Schema: ${JSON.stringify(format.schema ?? ANY_OBJECT)}`,
    miss && `Your last try was refused. ${miss.errorMessage}`,
  );
}

function lastMiss(earlier: AttemptRow[]): AttemptRow | undefined {
  return earlier.findLast(({ errorCode }) => errorCode === WRONG_FORMAT);
}

export function unfenced(text: string): string {
  return /^```(?:json)?\n([\s\S]*)\n```$/i.exec(text)?.[1] ?? text;
}

/** A reply that is known not to be whole is passed on as it is, with its caveat. */
export function objectionTo(
  { text, caveat }: { text: string; caveat: string | null },
  turn: Turn,
): { type: 'retry' | 'fail'; error: TurnError } | undefined {
  const format = formatOf(turn);
  if (!format || caveat) return undefined;

  try {
    const flaw = flawOf(text, format.schema ?? ANY_OBJECT);
    if (!flaw) return undefined;
    return {
      type: 'retry',
      error: { code: WRONG_FORMAT, message: `The reply is not the JSON that was asked for: ${flaw}` },
    };
  } catch (error) {
    const message = `The reply could not be checked against its schema (${reasonOf(error)}). Simplify the schema.`;
    return { type: 'fail', error: { code: 'unusable_schema', message } };
  }
}

/** What can be seen to be wrong with a schema before any model is paid to follow it. */
export function problemWith(schema: Schema): string | undefined {
  try {
    const parts = dereference(schema);
    for (const part of Object.values(parts)) {
      if (typeof part === 'boolean') continue;
      if (part.__absolute_ref__ && !(part.__absolute_ref__ in parts))
        return `${part.$ref} is not defined in it`;
      if (typeof part.pattern === 'string') RegExp(part.pattern, 'u');
    }
    flawOf('{}', schema);
    return undefined;
  } catch (error) {
    return reasonOf(error);
  }
}

function flawOf(text: string, schema: Schema): string | undefined {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    return reasonOf(error);
  }

  const check = (): string[] =>
    validate(value, schema, '2020-12').errors.map((it) => `${it.instanceLocation}: ${it.error}`);
  const flaws: string[] = runInNewContext('check()', { check }, { timeout: CHECK_MS });
  return flaws.length > 0 ? clip(flaws.join(' '), 1000) : undefined;
}

function reasonOf(error: unknown): string {
  return clip(messageOf(error), 200);
}
