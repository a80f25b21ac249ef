import type { Migration } from '../../db/migrate.ts';
import { runScript } from '../../db/migrations/script.ts';

/** A plan belongs to whoever asked for it in a chat of their own, and reports there. */
const OWNERS = `
alter table plans add column "ownerId" text;

alter table plans add column "replyChatId" text;

alter table plans add column model text;

alter table plans add column history text not null default 'recent';

update plans set "ownerId" = users.id, "replyChatId" = chats.id
from turns as origin
  join turns as root on root.id = coalesce(origin."rootId", origin.id)
  join chats on chats.id = root."chatId"
  join users on users.id = coalesce(chats."ownerId", root."userId")
where origin.id = plans."originTurnId" and chats.kind = 'user';

update turns set "userId" = plans."ownerId", "replyChatId" = plans."replyChatId"
from plans
where plans."lastTurnId" = turns.id and plans."ownerId" is not null and turns."endedAt" is null;
`;

const REPLY_AGENTS = `
alter table plans add column "replyAgentId" text;

update plans set "replyAgentId" = chats."agentId" from chats where chats.id = plans."replyChatId";
`;

export const PLAN_MIGRATIONS: Migration[] = [
  (tx) => runScript(tx, OWNERS),
  (tx) => runScript(tx, 'alter table plans add column wording text'),
  (tx) => runScript(tx, REPLY_AGENTS),
];
