import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { findChat } from '../chats/chats.ts';
import { prepared } from '../../db/prepared.ts';
import { accountOf } from '../../harness/harnesses.ts';
import type { Turn } from '../turns/turn.ts';
import type { RunnerDeps } from './deps.ts';
import type { Assignment } from './live-attempt.ts';
import type { Verdict } from './verdict.ts';

/** Settles what will answer a claimed turn and under what protection, or says why nothing can. */
export async function assign(deps: RunnerDeps, turn: Turn): Promise<Assignment | Verdict> {
  const { db, harnesses, gate } = deps;

  // The claim may have gone by a copy that had not yet heard of a hold or a pause.
  await gate.fresh();
  const agent = deps.agents.require(turn.agentId);
  const target = gate.targetOf(agent);
  if (!target || gate.blockerOf(agent.id)) return { type: 'release', outcome: 'held' };

  const probe = await harnesses.probe(target);
  if (!probe.usable) {
    return { type: 'hold', account: accountOf(target), failure: probe.failure, foundBy: 'probe' };
  }

  const obstacle = await harnesses.sandboxObstacle(target, probe.confinable);
  if (obstacle && harnesses.host.sandboxMode === 'on') {
    const message = `With --sandbox on, nothing runs outside the sandbox. ${obstacle}`;
    return {
      type: 'hold',
      account: accountOf(target),
      failure: { kind: 'misconfigured', message },
      foundBy: 'turn',
    };
  }

  const chat = await findChat(db, turn.chatId);
  const [message] = await selectMessage(db, { id: turn.id, fence: turn.fence, messageSeq: turn.messageSeq });
  if (!chat || !message) return { type: 'stale' };

  const stateDir = join(deps.dataDir, 'state', agent.id, target.name);
  for (const folder of [agent.workspace, stateDir]) mkdirSync(folder, { recursive: true });

  const hidden = [harnesses.host.projectDir, ...deps.secretPaths];
  const timeZone = turn.timeZone ?? deps.timeZone();
  return {
    turn,
    agent,
    chat,
    text: message.text,
    timeZone,
    target,
    isSandboxed: !obstacle,
    stateDir,
    hidden,
  };
}

/** Finds none if the turn was cancelled right behind its claim, too soon for the news to reach its attempt. */
const selectMessage = prepared((sql, { id, fence, messageSeq }: Pick<Turn, 'id' | 'fence' | 'messageSeq'>) =>
  sql
    .selectFrom('turns')
    .innerJoin('messages', 'messages.chatId', 'turns.chatId')
    .select('text')
    .where((eb) => eb.and({ 'turns.id': id, fence, seq: messageSeq }))
    .where('leaseUntil', 'is not', null),
);
