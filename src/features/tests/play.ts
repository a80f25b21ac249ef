import { mkdirSync } from 'node:fs';
import { writeConfined } from '../../base/confined-path.ts';
import { Fault, messageOf } from '../../base/errors.ts';
import { clip, paragraphs } from '../../base/text.ts';
import { nearest } from '../../book/nearest.ts';
import { matchesTool } from '../../book/tool-patterns.ts';
import type { Agent } from '../../core/agents/agents.ts';
import { noticesIn, questionOf, replyTo } from '../../core/chats/messages.ts';
import { toolCallsOf } from '../../core/chats/tool-calls.ts';
import { textOf } from '../../core/runner/toolbox.ts';
import type { Turn } from '../../core/turns/turn.ts';
import { unlessAborted } from '../../process/abortable.ts';
import type { Case } from './case.ts';
import { check, checksOf } from './checks.ts';
import { converse, turnsOn } from './converse.ts';
import { askJudge, type Evidence } from './judge.ts';
import type { Check, Cost, RunView } from './report.ts';
import { costIn, type Stage } from './stage.ts';

const SHOWN_REPLY_CHARS = 10_000;
const SHOWN_CALL_CHARS = 1000;

/** The ways for a turn to fail that are the agent's own doing. Any other says nothing of its book. */
const OWN_FAILURES = ['timeout', 'reply_too_large', 'refusal', 'context_overflow'];

export type Played = Omit<RunView, keyof Cost | 'durationMs'>;

export function notRun(reason: string): Played {
  return { outcome: 'not-run', reason, checks: [], reply: null, calls: [], notes: [] };
}

/** Runs a case on a stage that nothing has used yet. */
export async function play(stage: Stage, slug: string, tested: Case, signal: AbortSignal): Promise<Played> {
  const agent = stage.core.agents.require(slug);
  const obstacleOf = (error: unknown): string => {
    signal.throwIfAborted();
    return messageOf(error);
  };

  const stuck = await perform(stage, agent, tested, signal).catch(obstacleOf);
  const seen = await observe(stage, tested);
  const checks = stuck ?? (await decide(stage, tested, seen, signal).catch(obstacleOf));

  const { calls, notes } = seen;
  const reply = seen.reply === null ? null : clip(seen.reply, SHOWN_REPLY_CHARS);
  if (typeof checks === 'string') return { ...notRun(checks), reply, calls, notes };
  return {
    outcome: checks.every(({ isMet }) => isMet) ? 'passed' : 'failed',
    reason: null,
    checks,
    reply,
    calls,
    notes,
  };
}

async function perform(stage: Stage, agent: Agent, tested: Case, signal: AbortSignal): Promise<undefined> {
  await unlessAborted(stage.ready(), signal);
  mkdirSync(agent.workspace, { recursive: true });
  for (const [path, text] of Object.entries(tested.files ?? {}))
    await writeConfined(agent.workspace, path, text);
  await converse(stage.core, agent, tested, signal);
}

interface Seen extends Pick<Played, 'reply' | 'calls' | 'notes'>, Pick<Evidence, 'conversation'> {
  /** Those of the case's own chat, and those of all agents. */
  own: Turn[];
  all: Turn[];
  isQuiet: boolean;
}

async function observe(stage: Stage, tested: Case): Promise<Seen> {
  const { db } = stage.core;
  const all = await turnsOn(stage.core);
  const own = all.filter(({ chatId }) => chatId === all[0]?.chatId);

  // Work that was handed to a teammate comes back as a further turn, so one message may have several replies.
  const conversation: Evidence['conversation'] = [];
  let latest: { text: string; isQuiet: boolean }[] = [];
  for (const turn of own) {
    if (turn.source === 'person' || turn.source === 'wake-up') {
      conversation.push({ from: turn.source, text: await questionOf(db, turn) });
      latest = [];
    }
    if (turn.state !== 'answered') continue;

    const text = await replyTo(db, turn);
    conversation.push({ from: 'agent', text });
    latest.push({ text, isQuiet: !!turn.isQuiet });
  }

  const recorded = await toolCallsOf(
    db,
    own.map(({ id }) => id),
  );
  const shown = (value: unknown): string => clip(textOf(value), SHOWN_CALL_CHARS);
  const calls = [...recorded.values()].flat().map(({ name, state, arguments: input, result }) => ({
    name,
    input: shown(input),
    result: shown(result),
    isFailed: state !== 'done',
  }));

  const notes = [
    ...[...stage.refused].map((wish) => `It wanted to ${wish}, which needs an approval, and was refused.`),
    ...(await noticesIn(
      db,
      all.filter(({ state }) => state === 'answered').map(({ id }) => id),
    )),
    ...own.flatMap(({ caveat }) => caveat ?? []),
    ...(latest.length > 0 ? idleNames(tested, [...stage.offered]) : []),
  ];
  const reply = latest.length > 0 ? paragraphs(...latest.map(({ text }) => text)) : null;
  return {
    own,
    all,
    conversation,
    reply,
    isQuiet: latest.every(({ isQuiet }) => isQuiet),
    calls,
    notes: [...new Set(notes)],
  };
}

/** A misspelt name would do nothing, and under `neverCalls` would always pass. A harness's own tools are not known. */
function idleNames({ tools = {}, expect }: Case, offered: string[]): string[] {
  const isIdle = (pattern: string): boolean => !offered.some((name) => matchesTool([pattern], name));
  const guess = (name: string): string => {
    const meant = nearest(name, offered, 6);
    return meant ? ` Did you mean ${meant}?` : '';
  };

  return [
    ...Object.keys(tools)
      .filter(isIdle)
      .map(
        (name) => `The result for ${name} was not used, since Retinue offered no such tool.${guess(name)}`,
      ),
    ...[...(expect.calls ?? []), ...(expect.neverCalls ?? [])]
      .filter((name) => isIdle(name) && guess(name))
      .map((name) => `Retinue offered no tool named ${name}.${guess(name)}`),
  ];
}

async function decide({ core }: Stage, { expect }: Case, seen: Seen, signal: AbortSignal): Promise<Check[]> {
  const { own, all, reply, isQuiet, calls, conversation } = seen;

  // A teammate that was down would make the agent look worse than it is.
  const outage = all.find(
    ({ state, errorCode }) =>
      (state === 'failed' && !OWN_FAILURES.includes(errorCode ?? '')) || errorCode === 'teammate_unavailable',
  );
  if (outage) throw new Fault('unavailable', 'turn_failed', outage.errorMessage ?? 'A turn failed.');

  const failed = own.find(({ state }) => state !== 'answered');
  if (failed || reply === null) return [check('reply', false, failed?.errorMessage)];

  const { costUsd } = await costIn(core);
  const checks = checksOf(expect, { reply, isQuiet, called: calls.map(({ name }) => name), costUsd });
  for (const criterion of expect.judge ?? []) {
    try {
      checks.push(await askJudge(core, criterion, { conversation, toolCalls: calls }, signal));
    } catch (error) {
      // What has failed already needs no judge.
      if (!signal.aborted && checks.some(({ isMet }) => !isMet)) break;
      throw new Fault('unavailable', 'no_verdict', `The judge gave no verdict. ${messageOf(error)}`);
    }
  }
  return checks;
}
