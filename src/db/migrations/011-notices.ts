import type { Tx } from '../database.ts';
import { runScript } from './script.ts';

export function notices(tx: Tx): Promise<void> {
  return runScript(tx, SCRIPT);
}

const SCRIPT = `
alter table turns add column "heardAt" bigint;

alter table messages add column setback text;

update messages set
  setback = case
    when text like 'This turn failed. %' then 'failure'
    when text like '% is on hold. %' or text like '% is on hold until %' then 'wait'
  end,
  position = coalesce(
    (select position from turns where id = messages."turnId" and "chatId" = messages."chatId"),
    position
  )
where role = 'notice' and "turnId" is not null;
`;
