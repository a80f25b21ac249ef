import type { Migration } from '../../db/migrate.ts';
import { runScript } from '../../db/migrations/script.ts';

// With its trigger, each entry would be deleted on its own.
const EMPTY_SQLITE = `
drop trigger forget_search_words;

insert into "searchWords" ("searchWords") values ('delete-all');

delete from "searchEntries";

delete from "searchProgress";

create trigger forget_search_words after delete on "searchEntries" begin
  delete from "searchWords" where rowid = old.id;
end;
`;

const EMPTY_POSTGRES = 'truncate "searchEntries", "searchProgress"';

/** Format 1 indexed no stems and no owners. An empty index is filled again from the chats. */
export const SEARCH_MIGRATIONS: Migration[] = [
  (tx) => runScript(tx, tx.dialect === 'sqlite' ? EMPTY_SQLITE : EMPTY_POSTGRES),
];
