import { newId } from '../../base/id.ts';
import { paragraphs, storable } from '../../base/text.ts';
import type { Tx } from '../../db/database.ts';
import { type Page, type Paging, readPage } from '../../db/paging.ts';
import { hook } from '../../db/signals.ts';
import type { Reader } from '../../db/tables.ts';
import { changed } from '../subjects.ts';
import { replyChatOf } from '../turns/outcome.ts';
import { firstTurnOf } from '../turns/task.ts';
import { type Turn, taskOf, updateTurn } from '../turns/turn.ts';

/**
 * What a turn leaves for a teammate or a person to do. It holds no process and no slot: its outcome queues a sequel.
 * Whoever changes one has locked a turn of its task.
 */
export interface Errand {
  /** For a delegation, also the id of the teammate's chat. For a question, also that of its notice. */
  id: string;
  kind: 'delegation' | 'question';
  taskId: string;
  /** These five are of the turn that left it. */
  turnId: string;
  chatId: string;
  agentId: string;
  userId: string | null;
  planId: string | null;
  /** Where the task reports, and that chat's agent. */
  replyChatId: string;
  replyAgentId: string;
  text: string;
  /** A question's, as a JSON list. */
  choices: string;
  teammateId: string | null;
  /** The name of the teammate, or of the person who answered. */
  respondent: string | null;
  /** `cancelled`: it alone was stopped. `withdrawn`: so was the work that it was for. */
  state: 'open' | 'answered' | 'failed' | 'cancelled' | 'withdrawn';
  /** The answer, or why there is none. */
  result: string | null;
  /** The ids of the copies in `chatId` of the files that came with the answer, by their paths, as JSON. */
  files: string;
  /** The turn that is told of its outcome. */
  sequelId: string | null;
  createdAt: number;
  endedAt: number | null;
}

declare module '../../db/tables.ts' {
  interface Tables {
    errands: Errand;
  }
}

export const errandOpened = hook<Errand>('errand-opened');
/** It was answered, failed or was stopped. This comes once for each. */
export const errandClosed = hook<Errand>('errand-closed');

type NewErrand = Pick<Errand, 'kind' | 'text'> &
  Partial<Pick<Errand, 'id' | 'choices' | 'teammateId' | 'respondent'>>;

/** Takes a locked turn that is no consultation. With its first errand, a turn begins a task. */
export async function openErrand(tx: Tx, turn: Turn, given: NewErrand): Promise<Errand> {
  const first = await firstTurnOf(tx, turn);
  const replyChat = await replyChatOf(tx, first);
  await updateTurn(tx, first, { taskId: first.id, replyChatId: replyChat.id });

  const errand: Errand = {
    id: newId(),
    taskId: taskOf(turn),
    turnId: turn.id,
    chatId: turn.chatId,
    agentId: turn.agentId,
    userId: turn.userId,
    planId: turn.planId,
    replyChatId: replyChat.id,
    replyAgentId: replyChat.agentId,
    choices: '[]',
    teammateId: null,
    respondent: null,
    state: 'open',
    result: null,
    files: '{}',
    sequelId: null,
    createdAt: tx.now,
    endedAt: null,
    ...given,
    text: storable(given.text),
  };

  await tx.sql.insertInto('errands').values(errand).execute();
  tx.publish(changed('errands'), undefined);
  await tx.fire(errandOpened, errand);
  return errand;
}

export type Closing = { state: Exclude<Errand['state'], 'open'>; result: string; respondent?: string };

export async function closeErrand(tx: Tx, errand: Errand, closing: Closing): Promise<Errand> {
  const changes = { ...closing, result: storable(closing.result), endedAt: tx.now };
  const closed = await updateErrand(tx, errand, changes);

  tx.publish(changed('errands'), undefined);
  await tx.fire(errandClosed, closed);
  return closed;
}

export async function updateErrand(tx: Tx, errand: Errand, changes: Partial<Errand>): Promise<Errand> {
  await tx.sql.updateTable('errands').set(changes).where('id', '=', errand.id).execute();
  return { ...errand, ...changes };
}

export function findErrand({ sql }: Reader, id: string): Promise<Errand | undefined> {
  return sql.selectFrom('errands').selectAll().where('id', '=', id).executeTakeFirst();
}

/** Those that were left in the turn's chat for its task, by it or by another turn, oldest first. */
export function errandsBeside({ sql }: Reader, turn: Pick<Turn, 'chatId' | 'taskId'>): Promise<Errand[]> {
  return sql
    .selectFrom('errands')
    .selectAll()
    .where('chatId', '=', turn.chatId)
    .where('taskId', '=', turn.taskId ?? '')
    .orderBy('createdAt')
    .orderBy('id')
    .execute();
}

type Match = Partial<Omit<Errand, 'endedAt'>>;

function selectErrands({ sql }: Reader, { state, ...match }: Match) {
  return sql
    .selectFrom('errands')
    .selectAll()
    .where((eb) => eb.and({ ...match, state }))
    .$if(state === 'open', (errands) => errands.where('endedAt', 'is', null));
}

/** Oldest first. */
export function openErrands(reader: Reader, match: Match = {}): Promise<Errand[]> {
  return selectErrands(reader, { ...match, state: 'open' })
    .orderBy('createdAt')
    .orderBy('id')
    .execute();
}

/** Oldest first. */
export function listErrands(reader: Reader, match: Match, paging: Paging): Promise<Page<Errand>> {
  return readPage(selectErrands(reader, match), ['errands', 'createdAt', 'asc'], paging);
}

export function isOpen({ state }: Errand): boolean {
  return state === 'open';
}

export function choicesOf({ choices }: Errand): string[] {
  return JSON.parse(choices);
}

/** A question, for where there are no buttons. */
export function withChoices(question: Errand): string {
  return paragraphs(
    question.text,
    choicesOf(question)
      .map((choice) => `- ${choice}`)
      .join('\n'),
  );
}
