import { openSqliteFile } from '../../src/db/sqlite-file.ts';

/** Copies the first answered turn, with its two messages, into chats of 100 turns spread over the agents. */
export function multiply(path: string, turns: number) {
  const file = openSqliteFile(path);
  const copy = (table: string, where: string, count: number, changes: Record<string, string>) => {
    const columns = file
      .prepare(`select name from pragma_table_info('${table}')`)
      .all()
      .map(({ name }) => String(name));
    file.exec(`
      create temp table original as select * from ${table} where ${where};
      with recursive numbers (n) as (select 0 union all select n + 1 from numbers where n < ${count - 1})
      insert into ${table} select ${columns.map((name) => changes[name] ?? `"${name}"`)} from numbers cross join original;
      drop table original`);
  };

  file.exec('pragma synchronous = off; begin; create temp table owners as select id as agent from agents');
  const agentOf = (chat: string) =>
    `(select agent from owners where rowid = 1 + ${chat} % (select max(rowid) from owners))`;
  const shared = {
    chatId: "'chat-' || (n / 100)",
    position: '1 + n % 100 * 5',
    createdAt: 'createdAt - n * 1000',
  };

  const first = (column: string) =>
    `(select ${column} from turns where state = 'answered' order by rowid limit 1)`;
  copy('chats', `id = ${first('chatId')}`, turns / 100, {
    id: "'chat-' || n",
    agentId: agentOf('n'),
    lastEventId: '500',
  });
  copy('turns', `id = ${first('id')}`, turns, {
    ...shared,
    id: "'turn-' || n",
    agentId: agentOf('n / 100'),
    messageId: "'user-' || n",
    messageSeq: shared.position,
  });
  copy('messages', `turnId = ${first('id')}`, turns, {
    ...shared,
    id: "role || '-' || n",
    turnId: "'turn-' || n",
    seq: 'seq + n % 100 * 5',
  });
  file.exec('commit; pragma wal_checkpoint(truncate)');
  file.close();
}
