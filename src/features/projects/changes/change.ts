import { Fault } from '../../../base/errors.ts';
import { changed } from '../../../core/subjects.ts';
import type { Database, Tx } from '../../../db/database.ts';
import { mapPage, type Page, type Paging, readPage } from '../../../db/paging.ts';
import type { Reader } from '../../../db/tables.ts';
import type { Uncommitted } from '../checkouts/uncommitted.ts';
import type { Project } from '../folder.ts';
import type { Footing } from './footing.ts';
import type { ChangeView } from './views.ts';

/** A branch with new commits, or with uncommitted work. Its commits are in the server's copy of the repository. */
export interface Change
  extends Pick<
    ChangeView,
    | 'id'
    | 'agentId'
    | 'project'
    | 'branch'
    | 'base'
    | 'head'
    | 'state'
    | 'chatId'
    | 'turnId'
    | 'reviewedHead'
    | 'takenAs'
  > {
  /** With none, it was made in the agent's own workspace. */
  memberId: string | null;
  /** The path of the checkout that last worked on it. */
  checkout: string;
  /** Every commit that has been its head. */
  heads: string[];
  summary: Summary;
  uncommitted: Uncommitted | null;
  publication: Publication | null;
  createdAt: number;
  updatedAt: number;
}

/** How a head stood to its base, when that was at `baseCommit`. */
export interface Summary extends Pick<ChangeView, 'commits' | 'files' | 'totals' | 'conflicts'> {
  baseCommit: string;
  /** Where its diff begins. */
  fork: string;
  /** It alone stays as it is when the base moves. A change without commits has none. */
  footing?: Footing;
}

export interface Publication extends NonNullable<ChangeView['publication']> {
  /** Only the latest request is carried out. */
  requestId: string;
  head: string;
  /** Its branch on the forge, once one is chosen. */
  branch: string | null;
}

const JSON_COLUMNS = ['heads', 'summary', 'uncommitted', 'publication'] as const;
type JsonColumn = (typeof JSON_COLUMNS)[number];
type ChangeRow = Omit<Change, JsonColumn> & Record<JsonColumn, string>;

declare module '../../../db/tables.ts' {
  interface Tables {
    changes: ChangeRow;
  }
}

export const ACTIVE: Change['state'][] = ['open', 'taken', 'published'];

export function isActive({ state }: Change): boolean {
  return ACTIVE.includes(state);
}

export function hasCommits({ summary }: Change): boolean {
  return summary.totals.commits > 0;
}

/** An id begins with the time, so its end tells it from others. */
export function shortId({ id }: Change): string {
  return id.slice(-8);
}

export function titleOf({ summary, branch }: Change): string {
  return summary.commits[0]?.subject || `Work on ${branch}`;
}

export async function findChange({ sql }: Reader, id: string): Promise<Change | undefined> {
  const row = await sql.selectFrom('changes').selectAll().where('id', '=', id).executeTakeFirst();
  return row && fromRow(row);
}

/** The active ones, and any discarded one whose uncommitted files are still there. Newest first. */
export async function changesIn({ sql }: Reader, { agent, name }: Project): Promise<Change[]> {
  const rows = await sql
    .selectFrom('changes')
    .selectAll()
    .where((eb) => eb.and({ agentId: agent.id, project: name }))
    .where('memberId', agent.memberId ? '=' : 'is', agent.memberId ?? null)
    .where((eb) => eb.or([eb('state', 'in', ACTIVE), eb('uncommitted', '!=', 'null')]))
    .orderBy('updatedAt', 'desc')
    .execute();
  return rows.map(fromRow);
}

/** In all of an agent's spaces, oldest first. */
export async function activeChangesOf({ sql }: Reader, agentId: string): Promise<Change[]> {
  const rows = await sql
    .selectFrom('changes')
    .selectAll()
    .where('agentId', '=', agentId)
    .where('state', 'in', ACTIVE)
    .orderBy('createdAt')
    .execute();
  return rows.map(fromRow);
}

export interface Filter {
  agentId?: string;
  memberId?: string;
  chatId?: string;
  states?: Change['state'][];
}

export async function listChanges(
  { sql }: Database,
  { states, ...filter }: Filter,
  paging: Paging,
): Promise<Page<Change>> {
  const rows = sql
    .selectFrom('changes')
    .selectAll()
    .where((eb) => eb.and(filter))
    .$if(!!states, (query) => query.where('state', 'in', states ?? []));
  return mapPage(await readPage(rows, ['changes', 'createdAt', 'desc'], paging), fromRow);
}

export async function insertChange(tx: Tx, change: Change): Promise<void> {
  await tx.sql
    .insertInto('changes')
    .values(toRow(change) as ChangeRow)
    .execute();
  tx.publish(changed('changes'), undefined);
}

/** Refuses if it has had another commit, or has ended, since it was read. */
export async function updateChange(tx: Tx, change: Change, fields: Partial<Change>): Promise<Change> {
  const row = await tx.sql
    .updateTable('changes')
    .set(toRow(fields))
    .where((eb) => eb.and({ id: change.id, head: change.head }))
    .where('state', 'in', isActive(change) ? ACTIVE : [change.state])
    .returningAll()
    .executeTakeFirst();
  if (!row) throw movedOn();

  tx.publish(changed('changes'), undefined);
  return fromRow(row);
}

export async function dropChange(tx: Tx, { id, head }: Change): Promise<void> {
  await tx.sql
    .deleteFrom('changes')
    .where((eb) => eb.and({ id, head }))
    .execute();
  tx.publish(changed('changes'), undefined);
}

export function movedOn(): Fault {
  const message =
    'The change has moved on since the commit that you reviewed. Look at what is new, and try again.';
  return new Fault('conflict', 'head_moved', message);
}

function toRow(fields: Partial<Change>): Partial<ChangeRow> {
  const texts = JSON_COLUMNS.flatMap((name) =>
    name in fields ? [[name, JSON.stringify(fields[name])]] : [],
  );
  return { ...fields, ...Object.fromEntries(texts) };
}

function fromRow(row: ChangeRow): Change {
  const values = Object.fromEntries(JSON_COLUMNS.map((name) => [name, JSON.parse(row[name])]));
  return { ...row, ...(values as Pick<Change, JsonColumn>) };
}
