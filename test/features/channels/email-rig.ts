import { randomUUID } from 'node:crypto';
import { ImapFlow } from 'imapflow';
import MailComposer, { type MailComposerOptions } from 'nodemailer/lib/mail-composer';
import type { Email } from 'postal-mime';
import { expect, onTestFinished } from 'vitest';
import { ManualClock } from '../../support/clock.ts';
import { typed } from '../../support/cue.ts';
import { PASSWORD, type startMailServers } from '../../support/mail.ts';
import { testServer } from '../../support/server.ts';
import { hurried } from './rig.ts';

export type MailServers = Awaited<ReturnType<typeof startMailServers>>;

export const ADMIN = 'ada@home.test';

export function urlOf(scheme: string, user: string, port: number, host = '127.0.0.1') {
  return `${scheme}://${user}:${encodeURIComponent(PASSWORD)}@${host}:${port}`;
}

/** The headers that a mail program gives a reply. */
export function replyTo({ subject = '', messageId = '', references = '' }: Email): MailComposerOptions {
  return {
    subject: subject.replace(/^(Re: )?/, 'Re: '),
    inReplyTo: messageId,
    references: `${references} ${messageId}`,
  };
}

/** Helper with a mailbox of its own, not yet started. */
export async function mailbox(servers: MailServers, folder = 'INBOX') {
  const own = `helper-${randomUUID().slice(0, 8)}@work.test`;
  const { imap: port, smtp } = servers.ports;
  const auth = { user: own, pass: PASSWORD };
  const imap = new ImapFlow({
    host: '127.0.0.1',
    port,
    auth,
    secure: false,
    doSTARTTLS: false,
    logger: false,
  });
  await imap.connect();
  onTestFinished(() => imap.close());
  if (folder !== 'INBOX') await imap.mailboxCreate(folder);

  /** Puts a mail into the folder, as the mail server would. */
  async function deliver(mail: MailComposerOptions, arrivedAt?: Date) {
    const source = await new MailComposer({ from: ADMIN, to: own, ...mail }).compile().build();
    await imap.append(folder, source, [], arrivedAt);
  }

  const env = `IMAP_URL=${urlOf('imap', own, port)}/${folder}\nSMTP_URL=${urlOf('smtp', own, smtp)}\n`;
  return { own, imap, folder, env, deliver, sent: () => servers.sentBy(own) };
}

/** Starts Helper on that mailbox, and pairs the admin. Its model echoes. */
export async function onEmail(box: Awaited<ReturnType<typeof mailbox>>, lines = '') {
  const clock = new ManualClock(new Date().toISOString());
  const files = {
    '.env': box.env,
    'agents/helper.book': `Helper\n\nCHANNEL email $IMAP_URL $SMTP_URL\n${lines}`,
  };
  const server = await testServer({ clock, files, script: (request) => `Echo: ${typed(request)}` });
  const soon = hurried(clock, 250);

  /** Waits until all that is in the folder has been read, answered and delivered. */
  async function settled() {
    const { sql } = server.core.db;
    const { uidNext = 0, uidValidity } =
      (await box.imap.status(box.folder, { uidNext: true, uidValidity: true })) || {};
    const cursor = async () =>
      JSON.parse((await sql.selectFrom('botCursors').selectAll().execute())[0]?.cursor ?? '{}');

    await expect.poll(cursor).toMatchObject({ uid: uidNext - 1, validity: String(uidValidity) });
    await soon(async () => [
      ...(await sql.selectFrom('arrivals').select('key').where('outcome', '=', 'waiting').execute()),
      ...(await sql.selectFrom('turns').select('id').where('endedAt', 'is', null).execute()),
      ...(await sql.selectFrom('deliveries').select('id').where('nextAt', 'is not', null).execute()),
    ]).toEqual([]);
  }

  /** Delivers the mails, and returns all that is sent because of them. */
  async function answersTo(...mails: MailComposerOptions[]) {
    const seen = (await box.sent()).length;
    for (const mail of mails) await box.deliver(mail);
    await settled();
    return (await box.sent()).slice(seen);
  }

  async function say(mail: MailComposerOptions) {
    const answers = await answersTo(mail);
    expect(answers).toHaveLength(1);
    return answers[0] as Email;
  }

  const newCode = async (api = server.api): Promise<string> => (await api.post('me/pairing-codes')).code;

  await settled();
  const welcome = await say({ subject: 'Pairing', text: `${await newCode()}\n\nSent from my iPhone` });
  const [to = ''] = /helper-\w+\+\w+@work\.test/.exec(welcome.text ?? '') ?? [];
  return Object.assign(server, { clock, soon, settled, answersTo, say, newCode, welcome, to });
}
