import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { confinedPath, readConfined } from '../../base/confined-path.ts';
import { decodeText } from '../../base/decode.ts';
import { codeOf, Fault, messageOf } from '../../base/errors.ts';
import { clip, count, storable } from '../../base/text.ts';
import { nameKey } from '../../book/slug.ts';
import { readTranscript } from '../../book/transcript.ts';
import type { Agent } from '../../core/agents/agents.ts';
import { findChat } from '../../core/chats/chats.ts';
import { addMessage, MAX_MESSAGE_BYTES, postNotice } from '../../core/chats/messages.ts';
import { saveToolCall } from '../../core/chats/tool-calls.ts';
import type { Attempt, Effect } from '../../core/runner/ability.ts';
import type { Teammate } from '../team/index.ts';
import { type Chip, chipOf, createTeamChat, teamChatId } from '../team/index.ts';

const MAX_FILES = 50;
const MAX_MESSAGES = 200;
const EXTENSION = /\.book$/i;

/** Each transcript in the folder becomes a chip and a chat, or else a notice that says what is wrong with it. */
export async function collectTranscripts(
  attempt: Attempt,
  folder: string,
  teammates: Teammate[],
): Promise<Effect[]> {
  const { agent } = attempt;
  const names = await listTranscripts(agent.workspace, folder);
  const effects: Effect[] = [];

  for (const name of names.slice(0, MAX_FILES)) {
    try {
      const teammate = teammateOf(name, teammates);
      const bytes = await readConfined(agent.workspace, join(folder, name), MAX_MESSAGE_BYTES);
      effects.push(
        record(
          attempt,
          teammate,
          name,
          textsOf(attempt.redactor.text(decodeText(bytes)), agent, teammate.agent),
        ),
      );
    } catch (error) {
      effects.push(notice(`The team transcript "${name}" was skipped. ${messageOf(error)}`));
    }
  }

  if (names.length > MAX_FILES) {
    const skipped = count(names.length - MAX_FILES, 'team transcript');
    effects.push(notice(`Skipped ${skipped}, past the limit of ${MAX_FILES} for one turn.`));
  }
  return effects;
}

async function listTranscripts(workspace: string, folder: string): Promise<string[]> {
  try {
    const names = await readdir(confinedPath(workspace, folder));
    return names.filter((name) => EXTENSION.test(name)).sort();
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return [];
    throw invalid(`The team transcripts were skipped. ${messageOf(error)}`);
  }
}

/** By the server's own list, since the harness can rewrite `team.json`. */
function teammateOf(fileName: string, teammates: Teammate[]): Teammate {
  const stem = fileName.replace(EXTENSION, '');
  const teammate = teammates.find(({ agent: { id } }) => stem === id || stem.startsWith(`${id}--`));
  if (teammate) return teammate;

  throw invalid('Its name is not that of a teammate. Name it after a "permanentId" in team.json.');
}

function textsOf(transcript: string, caller: Agent, teammate: Agent): string[] {
  const messages = readTranscript(transcript).filter(({ text }) => text.trim() !== '');
  if (messages.length > MAX_MESSAGES) {
    throw invalid(`It has more than the limit of ${MAX_MESSAGES} messages.`);
  }

  for (const [index, { speaker }] of messages.entries()) {
    const [name, role] = index % 2 === 0 ? [caller.name, 'Agent'] : [teammate.name, 'Teammate'];
    if (![name, role].map(nameKey).includes(nameKey(speaker))) {
      throw invalid(
        `Message ${index + 1} is from "${clip(speaker, 80)}", not ${name}. The two must take turns, ${caller.name} first.`,
      );
    }
  }

  if (messages.length === 0 || messages.length % 2 === 1) {
    throw invalid(
      `It must have a message from ${caller.name}, and end with an answer from ${teammate.name}.`,
    );
  }
  return messages.map(({ text }) => text);
}

function record(attempt: Attempt, teammate: Teammate, fileName: string, texts: string[]): Effect {
  const { name } = attempt.agent;
  const chatId = teamChatId(attempt, `file ${fileName}`);
  const result: Chip = { ...chipOf(attempt.agent, teammate, chatId, texts), isOwnAccount: true };

  const title = storable(`${name}'s own account: ${clip(result.request, 60).replace(/\s+/g, ' ')}`);
  const caveat = `This is ${name}'s own account: it wrote both sides, and ${teammate.agent.name} did not run.`;

  return async (tx, turn) => {
    if (await findChat(tx, chatId)) return;

    await createTeamChat(tx, attempt, { id: chatId, agentId: teammate.agent.id, title });
    for (const [index, text] of texts.entries()) {
      await addMessage(tx, { chatId, role: index % 2 === 0 ? 'user' : 'agent', text });
    }
    await addMessage(tx, { chatId, role: 'notice', text: caveat });

    const call = {
      id: chatId,
      name: teammate.toolName,
      state: 'done',
      arguments: { message: result.request },
    };
    await saveToolCall(tx, turn, { ...call, result });
  };
}

function notice(text: string): Effect {
  return (tx, turn) => postNotice(tx, turn, text);
}

function invalid(message: string): Fault {
  return new Fault('invalid', 'invalid_transcript', message);
}
