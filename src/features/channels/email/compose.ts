import { micromark } from 'micromark';
import { gfm, gfmHtml } from 'micromark-extension-gfm';
import MailComposer from 'nodemailer/lib/mail-composer';
import { paragraphs } from '../../../base/text.ts';
import type { Letter } from '../channel.ts';
import { literal } from '../letters.ts';
import { runsOf } from '../rich-text.ts';
import { addressAt, type Heading, privateAddress, threadingOf } from './thread.ts';

/** Encoded, this comes to the 25 MB that most providers take. */
const MAX_FILES_BYTES = 17 * 2 ** 20;

/** A letter as one mail, to the paired address alone. Its text has all that its buttons offer. */
export function compose(own: string, place: string, letter: Letter): Promise<Buffer> {
  const heading: Heading | undefined = letter.heading && JSON.parse(letter.heading);
  const { attached, left } = fitting(letter.files);
  const markdown = paragraphs(
    letter.text,
    ...left.map(({ name }) => literal(`${name} is too large for a mail. It is in this chat in the app.`)),
    heading?.isPairing &&
      `Reply to this mail, or begin a new thread at <${privateAddress(own, heading.key)}>. Keep that address to yourself, since it proves that a mail is yours.`,
  );

  const mail = new MailComposer({
    from: { name: '', address: own },
    to: { name: '', address: addressAt(place) },
    ...threadingOf(own, place, letter, heading),
    headers: {
      'Auto-Submitted': heading ? 'auto-replied' : 'auto-generated',
      'X-Auto-Response-Suppress': 'All',
    },
    text: plainOf(markdown),
    html: htmlOf(markdown),
    attachments: attached.map(({ name, mediaType, path }) => ({
      filename: name,
      contentType: mediaType,
      path,
    })),
    disableUrlAccess: true,
  });
  return mail.compile().build();
}

function fitting(files: Letter['files']): Record<'attached' | 'left', Letter['files']> {
  let room = MAX_FILES_BYTES;
  const attached = files.filter(({ size }) => {
    const fits = size <= room;
    if (fits) room -= size;
    return fits;
  });
  return { attached, left: files.filter((file) => !attached.includes(file)) };
}

/** Any HTML in the text is escaped. An image becomes a link, since showing it would fetch what the agent wrote. */
function htmlOf(markdown: string): string {
  return micromark(markdown, { extensions: [gfm()], htmlExtensions: [gfmHtml()] })
    .replace(/<img src="([^"]*)" alt="([^"]*)"[^>]*>/g, (_, url, alt) => `<a href="${url}">${alt || url}</a>`)
    .replace(/<input [^>]*>/g, (box) => (box.includes('checked') ? '☑' : '☐'))
    .replaceAll('<br />\n', '<br />')
    .replaceAll('<table>', '<table border="1" cellpadding="6" style="border-collapse: collapse">')
    .replaceAll('<p>', '<p style="white-space: pre-line">');
}

function plainOf(markdown: string): string {
  const runs = runsOf(markdown);
  return runs
    .map(({ text, url }, at) =>
      url && url !== text && url !== runs[at + 1]?.url ? `${text} <${url}>` : text,
    )
    .join('');
}
