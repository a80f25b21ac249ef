import type { Email } from 'postal-mime';

const ADDRESS = /^[\w.!#$%&'*+/=?^`{|}~-]{1,64}@[a-z\d.-]{1,253}$/i;
const MESSAGE_ID = /<[!-;=?-~]{1,250}>/g;
const AUTOMATIC_HEADER = /^(list-|x-auto(reply|respond)|x-failed-recipients$|x-loop$|mailing-list$)/;
const AUTOMATIC_SENDER = /^(mailer-daemon|(do-?not|no)[-_.]?reply)[@+]/;

/** In lower case, if it is one address that no header or command can read as anything else. */
export function plainAddress(text = ''): string | undefined {
  return ADDRESS.test(text) ? text.toLowerCase() : undefined;
}

export function valuesOf({ headers }: Email, ...names: string[]): string[] {
  return headers.filter(({ key }) => names.includes(key)).map(({ value }) => value.trim());
}

/** Whom it claims to be from. That is nobody if it claims several. */
export function senderOf(mail: Email): string | undefined {
  return valuesOf(mail, 'from').length === 1 ? plainAddress(mail.from?.address) : undefined;
}

export function idsIn(header = ''): string[] {
  return header.match(MESSAGE_ID) ?? [];
}

/** The mails that it follows, oldest first. */
export function ancestorsOf({ references, inReplyTo }: Email): string[] {
  return [...new Set([...idsIn(references), ...idsIn(inReplyTo)])];
}

/** Whether it is from a list, a bounce, or another program's answer, by RFC 3834 and by older custom. */
export function isAutomatic(mail: Email): boolean {
  const says = (name: string, words: RegExp): boolean => valuesOf(mail, name).some((it) => words.test(it));

  return (
    says('auto-submitted', /^(?!no\b)/i) ||
    says('precedence', /^(bulk|list|junk|auto_reply)/i) ||
    says('return-path', /^(<\s*>)?$/) ||
    says('content-type', /^multipart\/report/i) ||
    mail.headers.some(({ key }) => AUTOMATIC_HEADER.test(key)) ||
    AUTOMATIC_SENDER.test(senderOf(mail) ?? '')
  );
}
