import { systemClock } from '../../src/base/clock.ts';
import { Database } from '../../src/db/database.ts';
import { openDatabase } from '../../src/db/open.ts';
import { openSqlite } from '../../src/db/sqlite.ts';
import { silentLogger } from '../support/log.ts';
import { checkChannel } from './check-channel.ts';
import { checkErrands } from './check-errands.ts';
import { checkSteering } from './check-steering.ts';
import type { Cluster } from './cluster.ts';
import { eventually } from './eventually.ts';
import type { Load, Sent } from './load.ts';
import { groupBy, hasWork, readAll, type Stored } from './stored.ts';

const SETTLE_MS = 180_000;

/** Lets the work finish, kills every node, and holds what is stored against the promises. */
export async function findViolations(cluster: Cluster, load: Load) {
  const sentAmidFaults = cluster.bot.sent.length;
  const sent = await load.stop();

  // Opening it the usual way would take SQLite's write lock, for which the live server may make it wait too long.
  const db = cluster.postgres
    ? await openDatabase(cluster.database, { clock: systemClock, log: silentLogger })
    : new Database(openSqlite(cluster.database, systemClock), silentLogger);
  const isSettled = async () => {
    await load.answerAll();
    return cluster.bot.updates.length === 0 && !(await hasWork(db));
  };

  await eventually(isSettled, SETTLE_MS);
  const settledAt = Date.now();
  await Promise.all(cluster.nodes.map((node) => node.stop('SIGKILL')));
  await eventually(() => cluster.tree.members().length === 0, 10_000);
  const stored = await readAll(db).finally(() => db.close());

  const violations = [
    ...checkOutcomes(stored, sent, settledAt),
    ...checkAttempts(stored),
    ...checkPlans(stored, sent),
    ...checkErrands(stored, sent, load.answers),
    ...checkSteering(stored),
    ...checkChannel(stored, cluster.bot, load.written, sentAmidFaults),
    ...cluster.nodes.flatMap(({ surprises }) => surprises),
    ...cluster.tree.members().map((pid) => `process ${pid} was left running`),
  ];

  const [bySource, byState] = [
    groupBy(stored.turns, ({ source }) => source),
    groupBy(stored.turns, ({ state }) => state),
  ];
  const cutOff = stored.attempts.filter(({ outcome }) => outcome !== 'answered').length;
  const summary =
    `${sent.length} messages, ${bySource('wake-up').length} wake-ups, ${bySource('teammate').length} consultations, ` +
    `${bySource('delegation').length} delegations, ${stored.errands.filter(({ kind }) => kind === 'question').length} questions; ` +
    `${[...load.written.values()].flat().length} messages from Telegram; ${stored.turns.filter(({ seenBy }) => seenBy).length} turns steered another; ` +
    `${byState('answered').length} answered, ${byState('failed').length} failed, ${byState('cancelled').length} cancelled; ${cutOff} attempts cut off`;
  return { violations, summary, stored };
}

/** Each acknowledged message is stored once and has one outcome, and each chat kept its order. */
function* checkOutcomes({ turns, messages }: Stored, sent: Sent[], settledAt: number) {
  const turnOf = groupBy(turns, ({ id }) => id);
  const withText = groupBy(messages, ({ chatId, role, text }) => `${chatId} ${role} ${text}`);
  const repliesTo = groupBy(messages, ({ role, turnId }) => (role === 'agent' ? turnId : null));

  for (const { id, state, endedAt, createdAt, chatId, replyChatId, seenBy } of turns) {
    // The repeating plan may have fired at the last moment.
    if (endedAt === null && createdAt < settledAt - 1000) yield `turn ${id} never ended, and is ${state}`;

    // A reminder is recorded in the goal chat, and comes back once to the chat that asked for it.
    const due = state === 'answered' && !seenBy ? [...new Set([chatId, replyChatId])] : [];
    const found = repliesTo(id).map((reply) => reply.chatId);
    if (String(found.sort()) !== String(due.sort())) {
      yield `turn ${id} is ${state} with replies in [${found}], and not in [${due}]`;
    }
  }

  const lastReplySeq = new Map<string, number>();
  for (const { agent, chatId, turnId, text } of sent) {
    const copies = withText(`${chatId} user ${text}`).length;
    if (copies !== 1 || turnOf(turnId).length !== 1) {
      yield `"${text}" was acknowledged, and is stored ${copies} times`;
    }

    const [reply] = repliesTo(turnId);
    if (!reply) continue;
    if (['talker', 'scribe'].includes(agent) && !reply.text.trim().endsWith(`re ${text}`)) {
      yield `"${text}" was answered with "${reply.text}"`;
    }
    if (reply.seq < (lastReplySeq.get(chatId) ?? 0)) yield `"${text}" was answered out of order`;
    lastReplySeq.set(chatId, reply.seq);
  }
}

/** No stale attempt wrote, and none went uncounted. */
function* checkAttempts({ turns, messages, attempts, calls }: Stored) {
  const attemptsOf = groupBy(attempts, ({ turnId }) => turnId);
  const messagesOf = groupBy(messages, ({ turnId }) => turnId);
  const callsOf = groupBy(calls, ({ turnId }) => turnId);

  for (const { id, fence, endedAt } of turns) {
    const author = messagesOf(id)
      .find(({ role }) => role === 'agent')
      ?.text.match(/^attempt (\d+)/)?.[1];
    if (author && Number(author) !== fence) {
      yield `turn ${id} has the reply of attempt ${author}, though ${fence} had taken over`;
    }
    if (endedAt === null) continue;

    if (attemptsOf(id).length !== fence) {
      yield `turn ${id} had ${fence} attempts, and records ${attemptsOf(id).length}`;
    }
    if (attemptsOf(id).some(({ outcome, number }) => outcome === 'answered' && number !== fence)) {
      yield `turn ${id} ran on after its answer`;
    }
    if (callsOf(id).some(({ state }) => state === 'running')) {
      yield `turn ${id} has ended with a tool call running`;
    }
  }
}

/** A sidecar's command was applied once if its turn was answered, and otherwise never. No slot fired twice. */
function* checkPlans({ turns, messages, calls, plans, slots }: Stored, sent: Sent[]) {
  const turnOf = groupBy(turns, ({ id }) => id);
  const plansSaying = groupBy(plans, ({ message }) => message);
  const callsOf = groupBy(calls, ({ turnId }) => turnId);
  const wakeUps = messages.filter(
    ({ role, turnId }) => role === 'user' && turnOf(turnId ?? '')[0]?.source === 'wake-up',
  );
  const wakeUpsSaying = groupBy(wakeUps, ({ text }) => text.match(/wake plan [\d.]*\d/)?.[0] ?? null);

  for (const { turnId, text } of sent.filter(({ agent }) => agent === 'scribe')) {
    const commands = turnOf(turnId)[0]?.state === 'answered' ? 1 : 0;
    if (callsOf(turnId).length !== commands) {
      yield `the command of "${text}" was taken up ${callsOf(turnId).length} times`;
    }

    // After a long outage its time has passed, and it is rightly refused.
    const applied = callsOf(turnId).filter(({ state }) => state === 'done').length;
    const [set, woken] = [plansSaying(`wake ${text}`).length, wakeUpsSaying(`wake ${text}`).length];
    if (set !== applied || woken !== applied) {
      yield `"${text}" was applied ${applied} times, set ${set} plans and woke ${woken} times`;
    }
  }

  const fired = slots.filter(({ outcome }) => outcome === 'fired');
  if (new Set(fired.map(({ planId, dueAt }) => `${planId} ${dueAt}`)).size !== fired.length) {
    yield 'a slot fired twice';
  }
  if (fired.length !== wakeUps.length) {
    yield `${fired.length} slots fired, but there are ${wakeUps.length} wake-ups`;
  }
}
