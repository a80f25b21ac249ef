import { existsSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { confinedPath } from '../../base/confined-path.ts';
import { Fault } from '../../base/errors.ts';
import type { Agent } from '../agents/agents.ts';
import { ATTACHMENTS } from '../chats/attachments.ts';
import { findChat } from '../chats/chats.ts';
import type { Core } from '../core.ts';
import { readSetting, writeSetting } from '../settings.ts';
import { agentFor } from './access.ts';
import { knownUser } from './roster.ts';
import type { User } from './users.ts';
import { userById } from './users.ts';

// Admins and unattended work share an agent's workspace and memory. Each member has a space of their own with it.

/** Beside the agent's own workspace, and never inside it. No agent's id holds an `@`. */
export function inSpaceOf(agent: Agent, memberId: string): Agent {
  return { ...agent, memberId, workspace: `${agent.workspace}@${memberId}` };
}

/** The agent as it is in that person's chats and plans. */
export function withPerson(agent: Agent, owner: User | undefined): Agent {
  return owner?.role === 'member' ? inSpaceOf(agent, owner.id) : agent;
}

export const Member = z
  .string()
  .optional()
  .describe("A member's id or name, for what the agent keeps for them");

/** For a request that may name a member. Only an admin may name another. */
export async function spaceFor(core: Core, user: User, idOrSlug: string, member?: string): Promise<Agent> {
  const agent = agentFor(core, user, idOrSlug);
  if (!member) return agent;
  if (user.role === 'member' && member !== user.id) {
    throw new Fault('not-found', 'unknown_user', 'There is nothing of that user here for you. Ask an admin.');
  }

  // What a removed or promoted member had is still there.
  const former = inSpaceOf(agent, member);
  return /^[\w-]+$/.test(member) && existsSync(former.workspace)
    ? former
    : withPerson(agent, await knownUser(core.db, member));
}

/** The agent's own workspace, and those of its members, former ones included. */
export function workspacesOf({ workspace }: Agent): string[] {
  const folder = dirname(workspace);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names
    .map((name) => join(folder, name))
    .filter((it) => it === workspace || it.startsWith(`${workspace}@`));
}

/** Format 1 kept every chat's attachments in the agent's own workspace. */
export async function moveMembersAttachments(core: Core): Promise<void> {
  if (await readSetting(core.db, 'attachmentsMoved')) return;

  await moveAttachmentsHome(core);
  await core.db.write((tx) => writeSetting(tx, 'attachmentsMoved', true));
}

/** Moves each chat's attachments to the space that its owner has now. This can be cut off and run again. */
export async function moveAttachmentsHome({ db, agents, log }: Core): Promise<void> {
  for (const agent of [...agents.list(), ...agents.removed()]) {
    try {
      for (const folder of workspacesOf(agent).map((workspace) => confinedPath(workspace, ATTACHMENTS))) {
        for (const chatId of existsSync(folder) ? readdirSync(folder) : []) {
          // An agent can give a folder any name, so only those of its own chats count.
          const chat = await findChat(db, chatId);
          const owner = chat?.agentId === agent.id && (await userById(db, chat.ownerId));
          if (!owner) continue;

          const target = confinedPath(withPerson(agent, owner).workspace, ATTACHMENTS);
          if (existsSync(join(target, chatId))) continue;

          mkdirSync(target, { recursive: true });
          renameSync(join(folder, chatId), join(target, chatId));
        }
      }
    } catch (error) {
      log.warn(
        `The attachments of ${agent.name}'s chats could not all be moved to their owners' workspaces`,
        error,
      );
    }
  }
}
