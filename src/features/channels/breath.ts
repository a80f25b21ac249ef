import { MINUTE_MS } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { paragraphs } from '../../base/text.ts';
import { MAX_ATTACHMENT_BYTES } from '../../core/chats/attachments.ts';
import { type Chat, findChat } from '../../core/chats/chats.ts';
import { discardUploads, keepUpload } from '../../core/chats/file-store.ts';
import { insertFile, MAX_MESSAGE_FILES, type StoredFile } from '../../core/chats/files.ts';
import { answerQuestion } from '../../core/errands/answer.ts';
import { maySeeAgent } from '../../core/people/access.ts';
import { enqueue } from '../../core/turns/enqueue.ts';
import { onBehalfOf } from '../../core/turns/on-behalf.ts';
import type { Tx } from '../../db/database.ts';
import { take, type Waiting } from './arrivals.ts';
import { chatAt } from './bindings.ts';
import { ChannelError, type IncomingFile } from './channel.ts';
import { obey } from './commands.ts';
import { tell } from './letters.ts';
import { personAt } from './pairings.ts';
import { answerIn } from './questions.ts';
import { placeOf, type Station } from './station.ts';
import { within } from './within.ts';

const DOWNLOAD_TIMEOUT_MS = 2 * MINUTE_MS;
/** How long a message waits for a file that cannot be fetched just now. */
const PATIENCE_MS = 5 * MINUTE_MS;

const TOO_LARGE = `It is larger than the limit of ${MAX_ATTACHMENT_BYTES / 2 ** 20} MiB.`;

/** Makes one turn of what a person sent in one breath, in the transaction that takes those messages. */
export async function answer(station: Station, breath: Waiting[], signal: AbortSignal): Promise<void> {
  const { core, botId, service } = station;
  const [first] = breath;
  if (!first) return;

  const conclude = (work?: (tx: Tx) => Promise<unknown>): Promise<boolean> =>
    core.db.write(async (tx) => {
      const isOurs = await take(tx, botId, breath);
      if (isOurs) await work?.(tx);
      return isOurs;
    });
  const refuse = async (text: string): Promise<void> =>
    void (await conclude((tx) => tell(tx, placeOf(station, first), text)));

  const person = await personAt(core.db, service, first.account.id);
  if (!person) return void (await conclude());

  const { user, pairing } = person;
  const at = placeOf(station, first, pairing.id);
  const agent = core.agents.require(station.agentId);
  if (!maySeeAgent(user, agent))
    return refuse('You may not use this agent. Ask an admin to name you in its book.');

  const { command } = first;
  if (command) return void (await conclude((tx) => obey(tx, station, command, at, user)));

  const text = paragraphs(...breath.map((message) => message.text.trim()));
  const refusals = breath.flatMap(({ refusal }) => refusal ?? []);
  if (text === '' && breath.every(({ files }) => files.length === 0)) {
    return refuse(paragraphs(...new Set(refusals)) || 'That message is empty. Write what you need.');
  }

  const answered = text === '' ? undefined : await answerIn(core, at, { ...first, user, text });
  const chat =
    (answered && (await findChat(core.db, answered.question.chatId))) ??
    (await core.db.write((tx) => chatAt(tx, at, first, user.id)));
  const files: StoredFile[] = [];
  let isTaken = false;
  try {
    for (const file of breath.flatMap((message) => message.files)) {
      const kept = files.length < MAX_MESSAGE_FILES && (await fetchFile(station, chat, file, first, signal));
      if (typeof kept === 'object') files.push(kept);
      else
        refusals.push(`${file.name} was left out. ${kept || `A message takes ${MAX_MESSAGE_FILES} files.`}`);
    }

    isTaken = await conclude(async (tx) => {
      if (refusals.length > 0) await tell(tx, at, paragraphs(...new Set(refusals)));
      if (text === '' && files.length === 0) return;

      for (const file of files) await insertFile(tx, file);
      if (answered)
        return answerQuestion(tx, core, { id: answered.question.id, user, answer: answered.answer, files });
      return onBehalfOf(tx, user, () =>
        enqueue(tx, { chat, text, source: 'person', user, files, steer: true }),
      );
    });
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    await refuse(error.message);
  } finally {
    if (!isTaken) await discardUploads(core, chat, files);
  }

  if (core.gate.blockerOf(agent.id)?.kind === 'hold') core.worker.checkHarnesses();
}

/** Gives the file, or why it cannot be had. It throws if a later try may work. */
async function fetchFile(
  { core, bot }: Station,
  chat: Chat,
  file: IncomingFile,
  { receivedAt }: Waiting,
  signal: AbortSignal,
): Promise<StoredFile | string> {
  if ((file.size ?? 0) > MAX_ATTACHMENT_BYTES) return TOO_LARGE;

  try {
    const content = await within(DOWNLOAD_TIMEOUT_MS, signal, (limited) => bot.download(file, limited));
    return content.length > MAX_ATTACHMENT_BYTES
      ? TOO_LARGE
      : await keepUpload(core, chat, { ...file, content });
  } catch (error) {
    const isOverdue = core.db.now() > receivedAt + PATIENCE_MS && !signal.aborted;
    if (error instanceof ChannelError && (error.kind === 'final' || isOverdue)) return error.message;
    throw error;
  }
}
