// Mail programs mark history and signatures only by custom. Where a rule is in doubt, the text stays.

const QUOTED = /^\s?>/;
const FORWARD_MARK = /^\s*(-{2,} ?forwarded message ?-{2,}|begin forwarded message:)/i;
const FORWARD_SUBJECT = /^\s*(\[[^\]]*\]\s*)*(fwd?|wg|tr|rv|enc|vb|vl|i|pd|doorst|转发|転送)\s?[:：]/i;
const RULE = /^\s*([_-]{10,}|-{3,}[^-]+-{3,})\s*$/;
const FIELD = /^\*?\p{L}[\p{L} ]{0,15}[:：]/u;
const POINTS_BELOW = /\b(in-?line|below|in (red|blue|green|bold|caps)|unten|ci-dessous|abajo)\b/i;
const DEVICE_LINE = /^(sent from my \w+( \w+)?|(sent from|get) \[?(outlook|mail) for \S+( <\S+>)?)\s*$/i;
const LONGEST_SIGNATURE_LINES = 12;

export function isForward(subject: string): boolean {
  return FORWARD_SUBJECT.test(subject);
}

export function hasForwardMark(text: string): boolean {
  return text.split('\n').some((line) => FORWARD_MARK.test(line));
}

/** What a person wrote in a reply to a mail from `own`, with the lines that an inline answer refers to. */
export function withoutHistory(text: string, own: string): string {
  const lines = text.split('\n');
  const forwardAt = indexOr(lines, (line) => FORWARD_MARK.test(line));
  const copyAt = indexOr(lines, (_, at) => beginsCopy(lines, at, own));
  const written = withoutQuotes(lines.slice(0, Math.min(forwardAt, copyAt)), own);
  if (forwardAt <= copyAt) return joined([written, '', ...lines.slice(forwardAt)]);

  // Outlook does not mark quoted lines, so answers that were typed among them cannot be told from them.
  if (written !== '' && !POINTS_BELOW.test(written)) return written;
  const olderAt = indexOr(lines, (_, at) => at > copyAt + 3 && beginsCopy(lines, at, own));
  return joined([written, '', ...lines.slice(copyAt, olderAt)]);
}

export function withoutSignature(text: string): string {
  const lines = text.trimEnd().split('\n');
  const markAt = lines.lastIndexOf('-- ');
  const isSigned = markAt > 0 && lines.length - markAt <= LONGEST_SIGNATURE_LINES;
  const kept = joined(isSigned ? lines.slice(0, markAt) : lines).split('\n');

  return joined(DEVICE_LINE.test(kept.at(-1) ?? '') ? kept.slice(0, -1) : kept);
}

/** Outlook copies the earlier mail whole, beneath a rule or nothing, and its From, Sent and To in the user's language. */
function beginsCopy(lines: string[], at: number, own: string): boolean {
  const isRuled = RULE.test(lines[at] ?? '');
  const next = lines.slice(isRuled ? at + 1 : at, at + 6);
  const fields = (isRuled && next[0]?.trim() === '' ? next.slice(1) : next).slice(0, 3);

  const isHeader = fields.length === 3 && fields.every((line) => FIELD.test(line));
  const from = fields[0]?.toLowerCase() ?? '';
  return isHeader && (names(from, own) || (isRuled && !from.includes('@')));
}

function withoutQuotes(lines: string[], own: string): string {
  const [from, to] = attributionIn(lines, own) ?? [0, 0];
  const rest = lines.slice(to);
  // A signature may stand beneath the quote, where it would pass for an answer.
  const endAt = rest.findLastIndex((line) => QUOTED.test(line)) + 1;
  const last = withoutSignature(['.', ...rest.slice(endAt)].join('\n')).slice(1);

  const kept: string[] = [];
  let quote: string[] = [];
  for (const line of [...rest.slice(0, endAt), ...last.split('\n')]) {
    if (QUOTED.test(line) || (quote.length > 0 && line.trim() === '')) quote.push(line);
    else {
      kept.push(...lastParagraphOf(quote), line);
      quote = [];
    }
  }
  return joined([withoutSignature(lines.slice(0, from).join('\n')), '', joined(kept)]);
}

/** The lines of "On Monday, X wrote:", in any language. Gmail wraps it, and Apple Mail quotes it. */
function attributionIn(lines: string[], own: string): [from: number, to: number] | undefined {
  for (const [at, line] of lines.entries()) {
    const next = lines.slice(at + 1, at + 4).find((each) => each.trim() !== '');
    if (!/[:：]\s*$/.test(line) || !QUOTED.test(next ?? '')) continue;

    const before = lines[at - 1] ?? '';
    const isOurs = (text: string): boolean => /\d/.test(text) && names(text.toLowerCase(), own);
    const isWrapped = /\d:\d\d/.test(before) && !/\d:\d\d/.test(line) && isOurs(before + line);
    if (isWrapped) return [at - 1, at + 1];
    if (isOurs(line) || /^[> ]*On .*\d.* wrote:/.test(line)) return [at, at + 1];
  }
  return undefined;
}

/** With or without a key after a plus. */
function names(text: string, address: string): boolean {
  return text.includes(address) || text.includes(address.replace(/@.*/, '+'));
}

function lastParagraphOf(quote: string[]): string[] {
  const isBlank = (line: string): boolean => /^[>\s]*$/.test(line);
  const lines = quote.slice(0, quote.findLastIndex((line) => !isBlank(line)) + 1);
  return lines.length > 0 ? [...lines.slice(lines.findLastIndex(isBlank) + 1), ''] : [];
}

function indexOr(lines: string[], isIt: (line: string, at: number) => boolean): number {
  const at = lines.findIndex(isIt);
  return at < 0 ? lines.length : at;
}

function joined(lines: string[]): string {
  return lines.join('\n').trim();
}
