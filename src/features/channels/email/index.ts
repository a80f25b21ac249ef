import type { Channel } from '../channel.ts';
import { accountOf } from './account.ts';
import { EmailBot } from './bot.ts';
import { withMailbox } from './imap.ts';
import { withSmtp } from './smtp.ts';

export const email: Channel = {
  setUp: {
    steps: (agentName) =>
      [
        `1. Make a mailbox for ${agentName} alone. At Gmail, Fastmail or iCloud, also make an app password for it.`,
        "2. Look up the provider's IMAP and SMTP servers, and write each as a URL with the mailbox's login:",
        '     imaps://helper@example.com:PASSWORD@imap.example.com',
        '     smtps://helper@example.com:PASSWORD@smtp.example.com',
        '   For a server that uses STARTTLS, as on port 587, write smtp:// or imap:// instead.',
        '3. Leave the spaces out of an app password, and write / ? # % in a password as %2F %3F %23 %25.',
        "   If the login is not the mailbox's address, add ?from=ADDRESS to the SMTP URL.",
      ].join('\n'),
    questions: ['What is the IMAP URL?', 'What is the SMTP URL?'],
  },

  async open(access, signal) {
    const account = accountOf(access);
    await withMailbox(account.imap, signal, async () => {});
    await withSmtp(account.smtp, signal, async () => {});
    return new EmailBot(account, access.clock);
  },
};
