import { lstatSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { World } from './world.ts';

/** A table or a folder. */
export interface Store {
  bytes: number;
  /** What must stop growing: the bytes that nobody would want kept, or those for each kept thing that it serves. */
  surplus: number;
  /** When the surplus has reached its full size. */
  lifeDays: number;
}

interface Rule {
  /** Which rows users would want kept. */
  kept?: string;
  /** It may grow in step with the rows of this table. */
  per?: string;
  /** It may grow to this size. */
  capBytes?: number;
  lifeDays?: number;
}

const QUIET = `select id from turns where "isQuiet" = 1`;
const KEPT_TURNS = `select id from turns where "isQuiet" = 0 and coalesce("parentId", '') not in (${QUIET})`;
const KEPT_CHATS = `select "chatId" from turns where id in (${KEPT_TURNS})`;

/** As docs/deployment.md promises. Whatever is not named here must not grow at all after its first week. */
const RULES: Record<string, Rule> = {
  turns: { kept: `id in (${KEPT_TURNS})` },
  attempts: { kept: `"turnId" in (${KEPT_TURNS})` },
  messages: { kept: `"turnId" in (${KEPT_TURNS}) or (role = 'notice' and text like '% asks: %')` },
  toolCalls: {
    kept: `"turnId" in (${KEPT_TURNS}) and length(arguments) + length(result) < 4200`,
    lifeDays: 30,
  },
  chats: { kept: `id in (${KEPT_CHATS})` },
  bindings: { kept: `"chatId" in (${KEPT_CHATS})` },
  searchProgress: { kept: `"chatId" in (${KEPT_CHATS})` },
  searchEntries: { per: 'messages' },
  searchWords: { per: 'messages' },
  errands: { kept: 'true' },
  changes: { kept: 'true' },
  spend: { kept: 'true' },
  slots: { kept: `number > (select "slotCount" - 1100 from plans where id = "planId")` },
  webhookDeliveries: { lifeDays: 60 },
  'repositories/': { per: 'changes' },
  'logs/': { capBytes: 20 * 2 ** 20 },
  // The rows in it are judged above. This is the cost of holding them, which free pages and indexes would raise.
  'retinue.sqlite': { per: 'turns' },
  'retinue.sqlite-wal': { capBytes: 8 * 2 ** 20 },
};

/** The bytes in each table's rows, and in each folder's files. */
export async function measureDisk(world: World) {
  const stores = new Map<string, Store>();

  async function add(name: string, bytes: number, unwanted = bytes) {
    const { per, capBytes = 0, lifeDays = 7 } = RULES[name] ?? {};
    const [{ rows = 1 } = {}] = per
      ? await world.rows<{ rows: number }>(`select count(*) as rows from ${per}`)
      : [];
    const before = stores.get(name) ?? { bytes: 0, surplus: 0 };
    // As for a hundred of them, so that the allowance for noise does not hide a rise.
    const surplus = per ? (100 * unwanted) / Math.max(rows, 1) : Math.max(unwanted - capBytes, 0);
    stores.set(name, { bytes: before.bytes + bytes, surplus: before.surplus + surplus, lifeDays });
  }

  const tables = `select name from pragma_table_list where schema = 'main' and type <> 'virtual' and name not like 'sqlite%'`;
  for (const { name } of await world.rows<{ name: string }>(tables)) {
    const columns = await world.rows<{ name: string }>(`select name from pragma_table_info('${name}')`);
    const size = columns.map((column) => `coalesce(octet_length("${column.name}"), 0)`).join(' + ');
    const [{ bytes = 0, kept = 0 } = {}] = await world.rows<{ bytes: number; kept: number }>(
      `select total(${size}) as bytes, total(${size}) filter (where ${RULES[name]?.kept ?? 'false'}) as kept from "${name}"`,
    );
    // A text index is several tables, whose names go on with an underscore.
    await add(name.replace(/_.*/, ''), bytes, bytes - kept);
  }

  const { dataDir } = world.core.config;
  const folders = new Map<string, number>();
  for (const entry of readdirSync(dataDir, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    const name = relative(dataDir, path).replace(/\/.*/, '/');
    const size = entry.isFile() ? (lstatSync(path, { throwIfNoEntry: false })?.size ?? 0) : 0;
    folders.set(name, (folders.get(name) ?? 0) + size);
  }
  for (const [name, bytes] of folders) await add(name, bytes);

  return stores;
}
