import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { confinedPath, writeConfined } from '../../base/confined-path.ts';
import { messageOf } from '../../base/errors.ts';
import { paragraphs } from '../../base/text.ts';
import { postNotice } from '../../core/chats/messages.ts';
import type { Attempt, Preparation } from '../../core/runner/ability.ts';
import type { Teammate } from '../team/index.ts';
import { collectTranscripts } from './transcripts.ts';

const TEAM_FOLDERS = 'messages/team';

/** The file form of a team: a folder that describes the teammates, in which a harness may leave transcripts. */
export async function prepareFolder(attempt: Attempt, teammates: Teammate[]): Promise<Preparation> {
  const { workspace } = attempt.agent;
  const folder = join(TEAM_FOLDERS, attempt.id);

  try {
    await fill(attempt, folder, teammates);
  } catch (error) {
    const notice = `The team's files could not be written to ${TEAM_FOLDERS}. ${messageOf(error)}`;
    await attempt.write((tx, turn) => postNotice(tx, turn, notice));
    return {};
  }

  return {
    env: { RETINUE_TEAM_DIR: join(workspace, folder) },
    context: explain(folder),
    collect: () => collectTranscripts(attempt, folder, teammates),
    dispose: () => remove(workspace, attempt.id),
  };
}

async function fill({ agent, turn }: Attempt, folder: string, teammates: Teammate[]): Promise<void> {
  // A server that was killed left its attempt's folder behind.
  if (turn.fence > 1) await remove(agent.workspace, `${turn.id}-${turn.fence - 1}`);

  const manifest = {
    version: 1,
    primaryAgent: { permanentId: agent.id, agentName: agent.name },
    teammates: teammates.map(({ agent: { id, name }, url, instructions }) => ({
      permanentId: id,
      agentName: name,
      url,
      instructions,
      sourceFileName: `${id}.book`,
    })),
  };
  const write = (name: string, text: string): Promise<void> =>
    writeConfined(agent.workspace, join(folder, name), `${text}\n`);

  await Promise.all([
    write('team.json', JSON.stringify(manifest, null, 2)),
    // Its instructions rather than its source, which may hold notes and addresses that are not for other agents.
    ...teammates.map(({ agent: { id, name, definition } }) =>
      write(`teammates/${id}.book`, paragraphs(name, definition.instructions)),
    ),
  ]);
}

async function remove(workspace: string, name: string): Promise<void> {
  await rm(join(confinedPath(workspace, TEAM_FOLDERS), name), { recursive: true, force: true });
}

function explain(folder: string): string {
  return [
    `Your teammates are listed in ${folder}/team.json, and their books are in teammates/ beside it.`,
    'If you have no team_chat tool, you may work out from its book what a teammate would say.',
    `Record that in ${folder}/<permanentId>.book, or <permanentId>--01.book and so on for several exchanges.`,
    'Put a line "MESSAGE @Agent" before each of your messages and "MESSAGE @Teammate" before each of its own.',
    'Take turns, you first and the teammate last. It will be shown as your own account.',
  ].join(' ');
}
