import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import type { HistoryMode } from '../../book/definition.ts';
import type { Tx } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import type { Flag, Reader } from '../../db/tables.ts';
import { lockChat } from '../chats/chats.ts';

export type Source =
  'person' | 'wake-up' | 'review' | 'webhook' | 'file' | 'teammate' | 'delegation' | 'result' | 'answer';

/** Where a turn waits to be claimed. A consultation needs no slot: it runs on its chain's. */
export type Lane = 'person' | 'unattended' | 'consultation';

export interface Turn {
  id: string;
  chatId: string;
  agentId: string;
  messageId: string;
  messageSeq: number;
  /** Its place in the chat's order. */
  position: number;
  source: Source;
  lane: Lane;
  /** The turns of one thread of a chat run in order, and beside those of its others. People write in `''`. */
  thread: string;
  /** The person who wrote the message, or for whom the work is done. */
  userId: string | null;
  /** `agent`: the work is unattended, and counts against the budgets of the agent that began the chain. */
  payer: 'person' | 'agent';
  /** A person asked for it just now. No budget of a period stops it, and it does not sit out an outage. */
  isAwaited: Flag;
  /** An admin let it go on past a budget or a ceiling. */
  isExcused: Flag;
  /** The turn that led to this one: by asking, by leaving an errand, or by setting its plan. */
  causeId: string | null;
  /** The plan whose wake-up began the chain. */
  planId: string | null;
  /** In place of the book's. */
  askedModel: string | null;
  history: HistoryMode;
  /** A `ReplyFormat` as JSON, if a program will read the reply. */
  replyFormat: string | null;
  /** Where its outcome is posted. If that is another chat, its own keeps the record. */
  replyChatId: string;
  /** For a plan's turn, the agent of that chat, who gets a new one if it is deleted. By default, the turn's own. */
  replyAgentId: string | null;
  /** For a report or a failure, its event in the reply chat. It is unread until the chat is read up to there. */
  replyEventId: number | null;
  /** The zone of whoever it is for, where that is not the server's. */
  timeZone: string | null;
  idempotencyKey: string | null;
  /** Its message may be given to the running turn. */
  steers: Flag;
  /** The turn that has been given it. If that one is answered, so is this. */
  seenBy: string | null;
  /** For a consultation: the turn that asked, and the one that began the chain. */
  parentId: string | null;
  rootId: string | null;
  /** The turn that began its task. That turn itself has it only once it has left an errand. */
  taskId: string | null;
  /** It works on what another agent handed over, and its outcome is for that agent. */
  isDelegated: Flag;

  state: 'queued' | 'running' | 'waiting' | 'answered' | 'failed' | 'cancelled';
  /** A wait that is particular to this turn. One for its chat, a slot or a hold is never stored. */
  waitKind: 'back-off' | 'outage' | 'budget' | 'batch' | 'approval' | null;
  waitMessage: string | null;
  /** Set only on a thread's head, while it can be claimed. */
  readyAt: number | null;
  /** When a back-off or deferral ends. */
  resumeAt: number | null;
  /** When that began. */
  restingSince: number | null;
  /** It lets the rest of its chat pass, and will go last. */
  isAside: Flag;
  /** Its server died under it, and it has one attempt left. */
  isSuspect: Flag;
  /** Unattended, and answered with nothing to report. */
  isQuiet: Flag;
  /** A person dropped its file or has remarked on it, so it is not forgotten even if it was quiet. */
  isKept: Flag;

  /** Why its reply may not be whole. It goes wherever the reply does. */
  caveat: string | null;
  /** Those spent. */
  attempts: number;
  /** The number of the latest attempt, spent or not. Only that attempt may write. */
  fence: number;
  node: string | null;
  leaseUntil: number | null;
  partialText: string | null;
  errorCode: string | null;
  errorMessage: string | null;
  harness: string | null;
  model: string | null;
  bookVersion: number | null;

  /** The ledger's totals over all its attempts. A chain's first turn also counts the usage of its consultations. */
  inputTokens: number | null;
  outputTokens: number | null;
  costUsd: number | null;
  /** Why that cost is not what will be billed, if it is not. */
  estimate: 'subscription' | 'unknown-price' | null;

  createdAt: number;
  /** The first claim and the latest. */
  startedAt: number | null;
  claimedAt: number | null;
  /** About when an attempt last said something or ended a tool call. */
  heardAt: number | null;
  endedAt: number | null;
}

declare module '../../db/tables.ts' {
  interface Tables {
    turns: Turn;
  }
}

export const WaitingFor = z.object({
  kind: z
    .string()
    .describe('chat, slot, back-off, outage, hold, paused, archived, budget, batch or approval'),
  message: z.string(),
  until: z.iso.datetime().nullable(),
});
export type WaitingFor = z.infer<typeof WaitingFor>;

export const TurnError = z.object({ code: z.string(), message: z.string() });
export type TurnError = z.infer<typeof TurnError>;

export const TurnView = z.object({
  id: z.string(),
  chatId: z.string(),
  replyChatId: z
    .string()
    .describe('Where its outcome is posted. For a reminder, the chat in which it was asked for'),
  agentId: z.string(),
  messageId: z.string(),
  position: z.int().describe('Its place in the chat, which a retry moves last'),
  source: z
    .string()
    .describe('person, wake-up, review, webhook, file, teammate, delegation, result or answer'),
  state: z.string().describe('queued, running, waiting, answered, failed or cancelled'),
  attempts: z.int().describe('Those spent'),
  attempt: z.int().describe("The latest attempt's number, which its deltas carry"),
  waitingFor: WaitingFor.nullable(),
  error: TurnError.nullable(),
  usage: z
    .object({
      inputTokens: z.int(),
      outputTokens: z.int(),
      costUsd: z.number().nullable(),
      estimate: z.string().optional().describe('Why the cost is one: subscription or unknown-price'),
    })
    .nullable(),
  harness: z.string().nullable(),
  model: z.string().nullable().describe('The one that answered, where the harness says'),
  bookVersion: z.int().nullable(),
  isQuiet: z.boolean(),
  steers: z.boolean().describe('Whether its message was sent with steer, behind another turn'),
  seenBy: z
    .string()
    .nullable()
    .describe('The running turn that was given its message, and whose reply answers both'),
  isDelegated: z.boolean().describe('It works on what another agent handed over'),
  createdAt: z.iso.datetime(),
  startedAt: z.iso.datetime().nullable(),
  endedAt: z.iso.datetime().nullable(),
});
export type TurnView = z.infer<typeof TurnView>;

export const TURN_VIEW_COLUMNS = [
  'id',
  'chatId',
  'replyChatId',
  'agentId',
  'messageId',
  'position',
  'source',
  'state',
  'waitKind',
  'waitMessage',
  'resumeAt',
  'bookVersion',
  'readyAt',
  'isQuiet',
  'steers',
  'seenBy',
  'isDelegated',
  'attempts',
  'fence',
  'errorCode',
  'errorMessage',
  'harness',
  'model',
  'inputTokens',
  'outputTokens',
  'costUsd',
  'estimate',
  'createdAt',
  'startedAt',
  'endedAt',
] as const;
export type ViewedTurn = Pick<Turn, (typeof TURN_VIEW_COLUMNS)[number]>;

/** What the row alone says. `Gate.explain` adds the holds and pauses of the moment. */
export function viewOfTurn(turn: ViewedTurn): TurnView {
  const { id, chatId, agentId, messageId, source, state, attempts, harness, model } = turn;
  const { errorCode, errorMessage, inputTokens, outputTokens, costUsd, estimate } = turn;

  return {
    id,
    chatId,
    replyChatId: turn.replyChatId,
    agentId,
    messageId,
    position: turn.position,
    source,
    state,
    attempts,
    attempt: turn.fence,
    waitingFor: waitingForOf(turn),
    error: errorCode === null ? null : { code: errorCode, message: errorMessage ?? '' },
    usage:
      inputTokens === null
        ? null
        : { inputTokens, outputTokens: outputTokens ?? 0, costUsd, ...(estimate && { estimate }) },
    harness,
    model,
    bookVersion: turn.bookVersion,
    isQuiet: !!turn.isQuiet,
    steers: !!turn.steers,
    seenBy: turn.seenBy,
    isDelegated: !!turn.isDelegated,
    createdAt: isoTime(turn.createdAt),
    startedAt: isoTime(turn.startedAt),
    endedAt: isoTime(turn.endedAt),
  };
}

export const NO_WAIT = { waitKind: null, waitMessage: null } as const;

function waitingForOf(turn: ViewedTurn): WaitingFor | null {
  const { waitKind, waitMessage, resumeAt, state, readyAt } = turn;
  if (waitKind) return { kind: waitKind, message: waitMessage ?? '', until: isoTime(resumeAt) };
  if (state !== 'queued') return null;

  if (readyAt !== null) return { kind: 'slot', message: 'Waiting for a free slot.', until: null };

  return { kind: 'chat', message: describePlace(turn), until: null };
}

function describePlace({ steers, seenBy }: ViewedTurn): string {
  if (seenBy) return 'The agent has seen it, and its reply will answer this too.';
  return steers
    ? 'Not seen yet. The agent gets it at its next step, or when it has finished.'
    : 'Waiting for the earlier messages of this chat.';
}

const selectTurn = prepared((sql, { id }: { id: string }) =>
  sql.selectFrom('turns').selectAll().where('id', '=', id),
);

export async function findTurn(reader: Reader, id: string): Promise<Turn | undefined> {
  return (await selectTurn(reader, { id }))[0];
}

const update = prepared((sql, { id, ...changes }: Partial<Turn> & { id: string }) =>
  sql.updateTable('turns').set(changes).where('id', '=', id),
);

/** Changes a locked turn and tells no one. Returns it as it then is. */
export async function updateTurn(tx: Tx, turn: Turn, changes: Partial<Turn>): Promise<Turn> {
  await update(tx, { ...changes, id: turn.id });
  return { ...turn, ...changes };
}

/**
 * The turn as it is now, and will stay for the rest of the transaction. The chat that began its task is locked
 * first: a cancel walks down a task while usage and results go up it, and the two would deadlock.
 */
export async function lockTurn(tx: Tx, id: string): Promise<Turn | undefined> {
  await lockChat(tx, (sql) =>
    sql
      .selectFrom('turns as own')
      .innerJoin('turns as root', (join) =>
        join.on((eb) => eb('root.id', '=', eb.fn.coalesce('own.taskId', 'own.rootId', 'own.id'))),
      )
      .select('root.chatId')
      .where('own.id', '=', id)
      .$asScalar(),
  );
  const turn = await findTurn(tx, id);
  if (!turn || taskOf(turn) === id || tx.dialect === 'sqlite') return turn;

  await lockChat(tx, turn.chatId);
  return findTurn(tx, id);
}

/** Whether its reply is a report: the outcome of unattended work, which may be quiet. */
export function isReport(turn: Pick<Turn, 'payer' | 'parentId' | 'isDelegated'>): boolean {
  return turn.payer === 'agent' && !isForTeammate(turn);
}

/** Whether its outcome goes to the agent that asked, which is then the one to tell people. */
export function isForTeammate({ parentId, isDelegated }: Pick<Turn, 'parentId' | 'isDelegated'>): boolean {
  return parentId !== null || isDelegated === 1;
}

/** Whether it goes on with earlier work, now that an errand has its outcome. */
export function isSequel({ source }: Pick<Turn, 'source'>): boolean {
  return source === 'result' || source === 'answer';
}

/** The id of the turn that began it all. */
export function taskOf({ id, rootId, taskId }: Pick<Turn, 'id' | 'rootId' | 'taskId'>): string {
  return taskId ?? rootId ?? id;
}
