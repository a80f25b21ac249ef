/** A setting is short, and this keeps the work on each line of prose small. */
const LONGEST_SETTING = 300;
const EMPHASIS = /[*`"“”[\]]|<\/?[a-z]+>|(?<![\p{L}\p{N}_])_+|(?<!_)_+(?![\p{L}\p{N}_])/gu;
const MARKERS = /^(?:[\s>#|+•◦▪·–—\p{Extended_Pictographic}-]|\uFE0F|\(?\d{1,3}[.)]|[a-z][.)] )*/u;

/** A line without its Markdown: bullets, numbers, headings, quotes, emphasis, backticks and a table's bars. */
export function withoutMarkup(line: string): string {
  return line
    .slice(0, LONGEST_SETTING)
    .replace(/\[[xX]\]/, '')
    .replace(EMPHASIS, '')
    .replace(MARKERS, '')
    .replace(/\s+/g, ' ')
    .replace(/ ?\|? ?$/, '');
}

export function isListItem(line: string): boolean {
  return /^(?:[-*+•◦▪·–—|]|\(?\d{1,3}[.)])\s/.test(line);
}
