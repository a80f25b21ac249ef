import { type Clock, DAY_MS } from '../../../base/clock.ts';
import type { Inbox } from '../channel.ts';
import type { Mailbox, Stored } from './imap.ts';
import type { Sorter } from './incoming.ts';

/** How far the folder has been read: by number, and by time for when the server renumbers it. */
interface Cursor {
  validity: string;
  uid: number;
  newestAt: number;
  /** The ids of the mails that arrived in that very second. */
  newest: string[];
}

/** The inbox knows a repeat for seven days. A mail much older than the newest was moved or copied here. */
const STALE_MS = 5 * DAY_MS;
/** Enough to find the newest among them. */
const SAMPLE = 50;

/** Hands each new mail to the inbox, until the connection ends. */
export async function watch(mailbox: Mailbox, inbox: Inbox, sorter: Sorter, clock: Clock): Promise<void> {
  let cursor = await resume(mailbox, inbox, sorter);
  await inbox.receive(null, JSON.stringify(cursor));
  await inbox.connected();

  do {
    for (const mail of await mailbox.after(cursor.uid)) {
      const isStale = mail.arrivedAt < Math.min(cursor.newestAt, clock.now()) - STALE_MS;
      cursor = past(cursor, mail);
      await inbox.receive(isStale ? null : await sorter.sort(mail, inbox), JSON.stringify(cursor));
    }
  } while (await mailbox.hasNews());
}

async function resume(mailbox: Mailbox, inbox: Inbox, sorter: Sorter): Promise<Cursor> {
  const { validity, lastUid: uid } = mailbox;
  if (inbox.cursor === null) {
    return (await mailbox.latest(SAMPLE)).reduce(past, { validity, uid, newestAt: 0, newest: [] });
  }

  const stored: Cursor = JSON.parse(inbox.cursor);
  if (stored.validity === validity) return stored;

  // The old cursor stays until all are taken, since the new numbers need not be in the order of time.
  const missed = (await mailbox.since(Math.max(0, stored.newestAt - DAY_MS))).filter(
    (mail) => mail.locator.uid <= uid && isNewer(mail, stored),
  );
  for (const mail of missed) await inbox.receive(await sorter.sort(mail, inbox));
  return missed.reduce(past, { ...stored, validity, uid });
}

/** A move to another server may have given every mail a new time of arrival, so its own date counts too. */
function isNewer({ arrivedAt, writtenAt, locator }: Stored, { newestAt, newest }: Cursor): boolean {
  return arrivedAt >= newestAt && writtenAt > newestAt - STALE_MS && !newest.includes(locator.messageId);
}

function past(cursor: Cursor, { arrivedAt, locator }: Stored): Cursor {
  const moved = { ...cursor, uid: Math.max(cursor.uid, locator.uid) };
  if (arrivedAt < cursor.newestAt) return moved;

  const others = arrivedAt === cursor.newestAt ? cursor.newest.slice(-SAMPLE) : [];
  return { ...moved, newestAt: arrivedAt, newest: [...others, locator.messageId].filter(Boolean) };
}
