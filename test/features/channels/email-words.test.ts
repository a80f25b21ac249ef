import PostalMime from 'postal-mime';
import { expect, test } from 'vitest';
import type { Follows } from '../../../src/features/channels/email/thread.ts';
import { wordsOf } from '../../../src/features/channels/email/words.ts';

const OWN = 'helper@work.test';
const WROTE = `On Mon, Jan 4, 2027 at 8:00 AM <${OWN}> wrote:`;
const COPY = `From: ${OWN} <${OWN}>\nSent: Monday, January 4, 2027 8:00 AM\nTo: Ada\nSubject: Re: Plan\n\nWhich day?`;
const FORWARD =
  '---------- Forwarded message ---------\nFrom: Robin <robin@far.test>\nDate: Monday\nTo: Ada\n\nPay me.\n> Why?\n-- \nRobin';
const GMAIL_QUOTE = `<div class="gmail_quote"><div dir="ltr" class="gmail_attr">On Mon, Jan 4, 2027 at 8:00&#8239;AM &lt;<a href="mailto:${OWN}">${OWN}</a>&gt; wrote:<br></div><blockquote class="gmail_quote"><p>Hello.</p><p>Which day?</p></blockquote>`;
const GMAIL_SIGNATURE =
  '<span class="gmail_signature_prefix">-- </span><br><div class="gmail_signature">Ada, CEO</div>';
const OUTLOOK_FIELDS = `<b>From:</b> ${OWN} &lt;${OWN}&gt;<br><b>Sent:</b> Monday<br><b>To:</b> Ada<br><b>Subject:</b> Re: Plan`;

async function read(body: string | Buffer, headers = '', follows: Follows = 'chat') {
  const type = `${body}`.startsWith('<') ? 'Content-Type: text/html\n' : '';
  const source = Buffer.concat([Buffer.from(`${headers}${type}From: ada@home.test\n\n`), Buffer.from(body)]);
  return wordsOf(await PostalMime.parse(source), OWN, follows);
}

test.each(
  Object.entries({
    Gmail: `Friday.\n\n${WROTE}\n\n> Hello.\n>\n> Which day?\n\n\n-- \nAda, CEO`,
    'Gmail, wrapped': `Friday.\n\nOn Mon, Jan 4, 2027 at 8:00 AM Helper <\n${OWN}> wrote:\n\n> Which day?`,
    'Gmail in Czech': `Friday.\n\npo 4. 1. 2027 v 8:00 odesílatel <${OWN}> napsal:\n\n> Which day?`,
    'Gmail as HTML': `<div dir="ltr">Friday.</div><br>${GMAIL_QUOTE}</div><div><br></div>${GMAIL_SIGNATURE}`,
    "Gmail's signature box": '<div class="gmail_signature">Friday.</div>',
    Outlook: `Friday.\n\nGet Outlook for iOS<https://aka.ms/o0ukef>\n________________________________\n${COPY}`,
    'Outlook in German': `Friday.\n\n-----Ursprüngliche Nachricht-----\nVon: Helper\nGesendet: Montag\nAn: Ada\n\nWhich day?`,
    'Outlook on the web': `<div>Friday.</div><div id="Signature">Ada</div><div id="appendonsend"></div><hr><div id="divRplyFwdMsg">${OUTLOOK_FIELDS}</div><p>Which day?</p>`,
    'Outlook on Windows': `<p class=MsoNormal>Friday.<o:p></o:p></p><p class=MsoNormal>&nbsp;</p><div><p class=MsoNormal>${OUTLOOK_FIELDS}</p></div><p>Which day?</p>`,
    'Apple Mail': `Friday.\n\nSent from my iPhone\n\n> On 4 Jan 2027, at 08:00, ${OWN} wrote:\n> \n> Which day?`,
    'Apple Mail as HTML': `<body dir="auto">Friday.<br><div dir="ltr">Sent from my iPad</div><div dir="ltr"><br><blockquote type="cite">On Jan 4, 2027, at 08:00, ${OWN} wrote:<br><br></blockquote></div><blockquote type="cite"><p>Which day?</p></blockquote></body>`,
  }),
)('history and signature are left out: %s', async (_, body) => {
  expect(await read(body)).toBe('Friday.');
});

test.each([
  [
    `${WROTE}\n> Hello.\n>\n> Which day?\n\nFriday.\n\n> Where?\nHere.\n\n> Bye`,
    '> Which day?\n\nFriday.\n\n> Where?\n\nHere.',
  ],
  [`<div>${GMAIL_QUOTE}<div>Friday.</div></div></div>`, '> Which day?\n\nFriday.'],
  [`What is this?\n> Error 5\n\n${WROTE}\n> Hello.`, 'What is this?\n> Error 5'],
  [`Meet at 9:30\n${WROTE}\n> Hello.`, 'Meet at 9:30'],
  [`See my answers below.\n\n${COPY} Friday.\n\n${COPY}`, `See my answers below.\n\n${COPY} Friday.`],
  [`Look.\n\n${FORWARD}`, `Look.\n\n${FORWARD}`],
  [
    'Book it.\nFrom: Prague\nTo: Oslo\nDate: Friday\n--\nThanks',
    'Book it.\nFrom: Prague\nTo: Oslo\nDate: Friday\n--\nThanks',
  ],
])('what the person wrote or pasted stays: %j', async (body, words) => {
  expect(await read(body)).toBe(words);
});

test('text that the chat has never held stays whole', async () => {
  const thread = `Sum this up.\n\n${WROTE}\n> Hello.\n>\n> Which day?`;
  expect(await read(thread, 'In-Reply-To: <1@far.test>\n', 'nothing')).toBe(thread);
  expect(await read(thread, 'Subject: Fwd: Plan\n')).toBe(thread);
  expect(await read(FORWARD, '', 'nothing')).toBe(FORWARD);
  expect(await read('Explain:\n> Error 5\n-- \nAda', '', 'nothing')).toBe('Explain:\n> Error 5');
});

test.each([
  ['text/plain; charset=iso-8859-2', 'be6c75bb', 'žluť'],
  ['text/html; charset=windows-1251', '3c703ee4e0', 'да'],
  ['text/plain; charset=shift_jis', '82cd82a2', 'はい'],
  ['text/plain; charset=iso-2022-jp', '1b2442244f24241b2842', 'はい'],
])('%s is read', async (type, hex, words) => {
  expect(await read(Buffer.from(hex, 'hex'), `Content-Type: ${type}\n`)).toBe(words);
});
