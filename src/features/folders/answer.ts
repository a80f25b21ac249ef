import { isoTime } from '../../base/clock.ts';
import { type TranscriptMessage, writeTranscript } from '../../book/transcript.ts';
import { replyTo } from '../../core/chats/messages.ts';
import { findTurn, type Turn, viewOfTurn } from '../../core/turns/turn.ts';
import type { Database } from '../../db/database.ts';
import { type DroppedFile, forget, MAX_NAME_BYTES, type Reading, readDropped } from './dropped.ts';
import { removeQueued, setAside, shelve } from './files.ts';

/** Writes how a file's turn ended. Each step can be done again, so a crash between any two loses nothing. */
export async function answer(
  db: Database,
  workspace: string,
  turnId: string,
  key: Pick<DroppedFile, 'agentId' | 'name'>,
): Promise<void> {
  const { agentId, name } = key;
  const file = await db.sql
    .selectFrom('droppedFiles')
    .selectAll()
    .where((eb) => eb.and({ agentId, name, turnId }))
    .executeTakeFirst();
  const turn = await findTurn(db, turnId);
  if (!file || turn?.endedAt === null) return;

  const messages: TranscriptMessage[] = JSON.parse(file.transcript);
  if (turn?.state === 'answered') {
    // The report goes first, so that it is there for whoever waits for the book.
    await shelve(workspace, 'finished', `${name}.report.json`, reportOf(turn));
    await shelve(workspace, 'finished', name, withReply(messages, await replyTo(db, turn)));
  } else {
    await shelve(
      workspace,
      'failed',
      name,
      withReply(messages, turn?.errorMessage ?? 'Its chat was deleted.'),
    );
  }

  // One that has changed since is a new message.
  if ((await readDropped(workspace, name))?.hash === file.hash) removeQueued(workspace, name);
  await db.write((tx) => forget(tx, file));
}

/** A file that could not be read as messages is kept as it was, beside the reason. */
export async function refuse(workspace: string, name: string, { messages, fault }: Reading): Promise<void> {
  const shortName =
    Buffer.byteLength(name) > MAX_NAME_BYTES ? `${[...name].slice(0, 50).join('')}.book` : name;
  await shelve(workspace, 'failed', shortName, withReply(messages, fault?.message ?? ''));

  if (messages.length > 0) removeQueued(workspace, name);
  else await setAside(workspace, name, `${shortName}.original`);
}

function withReply(messages: TranscriptMessage[], text: string): string {
  return writeTranscript([...messages, { speaker: 'Agent', text }]);
}

function reportOf(turn: Turn): string {
  const report = {
    version: 1,
    runnerName: turn.harness,
    modelName: turn.model,
    usage: viewOfTurn(turn).usage,
    executionTiming: { startedAt: isoTime(turn.startedAt), finishedAt: isoTime(turn.endedAt) },
  };
  return `${JSON.stringify(report, null, 2)}\n`;
}
