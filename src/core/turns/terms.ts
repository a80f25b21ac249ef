import type { Chat } from '../chats/chats.ts';
import type { User } from '../people/users.ts';
import { type Source, type Turn, taskOf } from './turn.ts';

/** Who a turn is for, who hears of it and who pays, and how it is run. */
type Terms = Pick<
  Turn,
  Chosen | 'lane' | 'payer' | 'isAwaited' | 'isExcused' | 'parentId' | 'rootId' | 'taskId' | 'isDelegated'
>;

type Chosen =
  | 'userId'
  | 'thread'
  | 'planId'
  | 'causeId'
  | 'askedModel'
  | 'history'
  | 'replyFormat'
  | 'replyChatId'
  | 'replyAgentId'
  | 'timeZone';

export interface Request extends Partial<Pick<Turn, Chosen>> {
  chat: Chat;
  source: Source;
  /** The person who wrote it, or asked for it just now. It is for them, unless `userId` names another. */
  user?: User;
  /** The turn that consults or delegates, or whose errand has its outcome. */
  cause?: Turn;
}

export function termsOf(request: Request): Terms {
  const { source, cause } = request;
  const own = ownTermsOf(request);
  if (!cause) return own;

  const { id: causeId, userId, timeZone, payer, isAwaited, isExcused, planId } = cause;
  const inherited = { ...own, causeId, userId, timeZone, payer, isAwaited, isExcused, planId };

  if (source === 'teammate') {
    const chain = { parentId: causeId, rootId: cause.rootId ?? causeId };
    return { ...inherited, ...chain, lane: 'consultation', taskId: cause.taskId };
  }
  // In the lane of unattended work, whoever pays: it must leave its person a slot to go on chatting.
  if (source === 'delegation') return { ...inherited, taskId: taskOf(cause), isDelegated: 1 };

  const { lane, thread, askedModel, history, replyChatId, replyAgentId, isDelegated } = cause;
  const sameWay = { lane, thread, askedModel, history, replyChatId, replyAgentId, isDelegated };
  return { ...inherited, ...sameWay, taskId: taskOf(cause) };
}

function ownTermsOf({ chat, source, user, ...given }: Request): Terms {
  return {
    lane: source === 'person' ? 'person' : 'unattended',
    thread: given.thread ?? '',
    askedModel: given.askedModel ?? null,
    history: given.history ?? 'recent',
    replyFormat: given.replyFormat ?? null,
    replyChatId: given.replyChatId ?? chat.id,
    replyAgentId: given.replyAgentId ?? null,
    userId: given.userId ?? user?.id ?? null,
    timeZone: given.timeZone ?? user?.timeZone ?? null,
    payer: source === 'person' ? 'person' : 'agent',
    isAwaited: user ? 1 : 0,
    isExcused: 0,
    planId: given.planId ?? null,
    causeId: given.causeId ?? null,
    parentId: null,
    rootId: null,
    taskId: null,
    isDelegated: 0,
  };
}
