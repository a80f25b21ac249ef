import { keywordAt } from './keywords.ts';
import { withoutMarkup } from './markup.ts';

// People paste a server's command line from its manual, token and all. None of it may reach a prompt or a message.

const MAY_HOLD_SECRETS = new Set(['USE MCP', 'USE PROJECT', 'HARNESS', 'ENV', 'NOTIFY', 'CHANNEL']);
const CREDENTIAL =
  /\bbearer\s+\S+["']?$|\b(?:authorization|x-[\w-]{1,40}|headers?|token|password|secret|(?:api[ _-]?)?key)["']?\s*[:=]|\b(?:token|password|secret|key) \S+$/i;
const OPTION = /(?:^|\s)["']?(?:--?[a-z]|[\w-]+=|\$\{?[a-z_]|\\$)|^[{[]/i;
/** Letters mixed with digits, or a run longer than any word. */
const TOKEN = /(?<![\w-])(?=[\w-]*\d)(?=[\w-]*[a-z])[\w-]{6,}|[a-z]{24}/i;
/** How a line begins that carries on the command above it. */
const CONTINUATION =
  /^(?:[-*] )?["'`]?(?:--[a-z]|-[a-z][ "'=]|[\w-]+=\S|(?:authorization|x-[\w-]+|headers?|env|token|api[ _-]?key)["']?\s*:|headers? ["']|bearer \S+$)/i;

/** Whether the words after an address are options or credentials, rather than a remark for the agent. */
export function isTechnical(words: string): boolean {
  const rest = words.replace(/(?<!\S)https?:\/\/[^\s?@]+(?=\s|$)/g, '');
  return OPTION.test(rest) || CREDENTIAL.test(rest) || TOKEN.test(rest);
}

export function continuesCommand(start: string): boolean {
  return CONTINUATION.test(start);
}

/** A line as it may be shown beside a diagnostic: cut short where a secret could begin. */
export function withoutSecrets(line: string): string {
  const plain = withoutMarkup(line);
  const match = keywordAt(plain, 'any');

  if (match && MAY_HOLD_SECRETS.has(match.keyword)) {
    const value = plain.slice(match.written.length);
    const isHarmless = !/\/\/|@/.test(value) && !isTechnical(value) && value.trim().split(' ').length <= 3;
    const isName = !['ENV', 'NOTIFY', 'CHANNEL'].includes(match.keyword);
    return isHarmless && isName ? line : `${match.written} …`;
  }
  return continuesCommand(line.trim()) || CREDENTIAL.test(plain) ? '…' : line;
}
