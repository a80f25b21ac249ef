import { hash } from 'node:crypto';
import { readConfined } from '../../base/confined-path.ts';
import { decodeText } from '../../base/decode.ts';
import { codeOf, Fault } from '../../base/errors.ts';
import { storable } from '../../base/text.ts';
import { readTranscript, type TranscriptMessage } from '../../book/transcript.ts';
import type { Agent } from '../../core/agents/agents.ts';
import { findChat } from '../../core/chats/chats.ts';
import { checkMessageText, MAX_MESSAGE_BYTES } from '../../core/chats/messages.ts';
import { seededChat } from '../../core/turns/ask.ts';
import { enqueue } from '../../core/turns/enqueue.ts';
import type { Tx } from '../../db/database.ts';
import { QUEUED } from './files.ts';

/** A file that has a turn. It stays in `queued/`, and the row stays here, until its answer has been written. */
export interface DroppedFile {
  agentId: string;
  name: string;
  /** Of its bytes. */
  hash: string;
  /** JSON of its messages. */
  transcript: string;
  turnId: string;
}

declare module '../../db/tables.ts' {
  interface Tables {
    droppedFiles: DroppedFile;
  }
}

/** Room for a message of the longest length, and its history. */
const MAX_FILE_BYTES = 4 * MAX_MESSAGE_BYTES;
const MAX_MESSAGES = 2048;
/** File systems allow 255, and its report's name is longer. */
export const MAX_NAME_BYTES = 240;

const INSTRUCTIONS =
  'This message came as a file, and your reply is saved for its sender to read. So always answer it.';

export interface Reading {
  hash: string;
  messages: TranscriptMessage[];
  /** Why it cannot be answered as it is. */
  fault?: Fault;
  /** It ends as a file that is whole most often does. */
  endsWithLineBreak: boolean;
}

/** Gives nothing if the file is gone. */
export async function readDropped(workspace: string, name: string): Promise<Reading | undefined> {
  const reading: Reading = { hash: '', messages: [], endsWithLineBreak: false };
  try {
    const bytes = await readConfined(workspace, `${QUEUED}/${name}`, MAX_FILE_BYTES);
    reading.hash = hash('sha256', bytes, 'base64url');

    const text = decodeText(bytes);
    reading.endsWithLineBreak = text.endsWith('\n');
    reading.messages = readTranscript(text);
    check(name, reading.messages);
    return reading;
  } catch (error) {
    if (error instanceof Fault) return { ...reading, fault: error };
    if (codeOf(error) === 'ENOENT') return undefined;

    const message = `The file cannot be read (${codeOf(error)}). Let the server's user read it.`;
    return { ...reading, fault: new Fault('invalid', 'unreadable_file', message) };
  }
}

function check(name: string, messages: TranscriptMessage[]): void {
  const refuse = (message: string): never => {
    throw new Fault('invalid', 'invalid_transcript', message);
  };
  const last = messages.at(-1);

  if (Buffer.byteLength(name) > MAX_NAME_BYTES) {
    refuse(`The file's name is longer than ${MAX_NAME_BYTES} bytes. Shorten it.`);
  }
  if (messages.length > MAX_MESSAGES) {
    refuse(`The transcript has more than ${MAX_MESSAGES} messages. Shorten it.`);
  }
  if (!last || !isUser(last) || last.text.trim() === '') {
    refuse(
      'The transcript has nothing to answer. End it with a line "MESSAGE @User" and a message below that.',
    );
  }
  for (const { text } of messages) if (text.trim() !== '') checkMessageText(text);
}

function isUser({ speaker }: TranscriptMessage): boolean {
  return /^user:?$/i.test(speaker);
}

/**
 * Queues a file as a chat of its own. The chat's id comes from this very drop, so a node that read the file just
 * before another had answered and removed it finds the chat, and does nothing.
 */
export async function take(
  tx: Tx,
  agent: Agent,
  { name, stamp }: { name: string; stamp: string },
  reading: Reading,
): Promise<void> {
  const { id: agentId } = agent;
  await tx.lock(`dropped files ${agentId}`);

  const id = hash('sha256', JSON.stringify([agentId, name, stamp, reading.hash])).slice(0, 32);
  const isTaken = await tx.sql
    .selectFrom('droppedFiles')
    .select('name')
    .where((eb) => eb.and({ agentId, name }))
    .executeTakeFirst();
  if (isTaken || (await findChat(tx, id))) return;

  const history = reading.messages
    .filter(({ text }) => text.trim() !== '')
    .map((message) => ({
      role: isUser(message) ? ('user' as const) : ('agent' as const),
      text: message.text,
    }));
  const text = history.pop()?.text ?? '';

  const fields = { id, agentId, ownerId: null, title: storable(name), instructions: INSTRUCTIONS };
  const turn = await enqueue(tx, { chat: await seededChat(tx, fields, history), text, source: 'file' });
  await tx.sql
    .insertInto('droppedFiles')
    .values({
      agentId,
      name,
      hash: reading.hash,
      transcript: JSON.stringify(reading.messages),
      turnId: turn.id,
    })
    .execute();
}

export async function forget(
  tx: Tx,
  { agentId, name, turnId }: Omit<DroppedFile, 'hash' | 'transcript'>,
): Promise<void> {
  await tx.sql
    .deleteFrom('droppedFiles')
    .where((eb) => eb.and({ agentId, name, turnId }))
    .execute();
}
