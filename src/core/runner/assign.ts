import { mkdirSync } from 'node:fs';
import { MINUTE_MS } from '../../base/clock.ts';
import { commandSandboxObstacle } from '../../harness/command-sandbox.ts';
import { accountOf } from '../../harness/harnesses.ts';
import { findChat } from '../chats/chats.ts';
import { withPerson } from '../people/space.ts';
import { userById } from '../people/users.ts';
import { tariffOf } from '../spend/tariff.ts';
import { messageToAnswer } from '../turns/message.ts';
import type { Turn } from '../turns/turn.ts';
import type { RunnerDeps } from './deps.ts';
import type { Assignment } from './live-attempt.ts';
import { stateNameOf, useStateFolder } from './state-folder.ts';
import type { Verdict } from './verdict.ts';
import { errorOf } from './verdict.ts';

/** Settles what will answer a claimed turn and under what protection, or says why nothing can. */
export async function assign(deps: RunnerDeps, turn: Turn): Promise<Assignment | Verdict> {
  const { db, harnesses, gate } = deps;

  // The claim may have gone by a copy that had not yet heard of a hold or a pause.
  await gate.fresh();
  const recorded = deps.agents.require(turn.agentId);
  if (gate.blockerOf(recorded.id) && gate.blockerOf(recorded.id, turn.askedModel)) {
    return { type: 'release', outcome: 'held' };
  }

  // The claim went by the agent's own model. A plan's may be of another account, which no hold keeper looks after.
  const target = gate.targetOf(recorded, turn.askedModel);
  if (!target) {
    const error = { code: 'on_hold', message: gate.blockerOf(recorded.id, turn.askedModel)?.message ?? '' };
    return { type: 'postpone', error, waitMs: 5 * MINUTE_MS };
  }

  const probe = await harnesses.probe(target);
  if (!probe.usable) {
    const isOwn = harnesses.lineupOf(recorded.definition).map(accountOf).includes(accountOf(target));
    if (!isOwn) return { type: 'fail', error: errorOf(probe.failure) };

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
  const message = await messageToAnswer(db, turn);
  if (!chat || !message) return { type: 'stale' };

  // A wake-up and its sequels are recorded in the goal chat, which is nobody's.
  const speaker = await userById(db, turn.userId);
  const ownerId = chat.ownerId ?? (turn.source === 'wake-up' || turn.planId ? turn.userId : null);
  const owner = ownerId === turn.userId ? speaker : await userById(db, ownerId);
  const agent = withPerson(recorded, owner);

  mkdirSync(agent.workspace, { recursive: true });
  const stateDir = useStateFolder(deps.dataDir, agent.workspace, stateNameOf(target.name, turn), turn);

  const hidden = [harnesses.host.projectDir, ...deps.secretPaths];
  const timeZone = turn.timeZone ?? deps.timeZone();
  return {
    turn,
    agent,
    chat,
    owner,
    speaker,
    ...message,
    timeZone,
    target,
    tariff: tariffOf(target, probe),
    isSandboxed: !obstacle,
    confinesCommands:
      !!obstacle &&
      recorded.definition.permissions === 'workspace' &&
      !(await commandSandboxObstacle(harnesses, target, probe.version)),
    stateDir,
    hidden,
  };
}
