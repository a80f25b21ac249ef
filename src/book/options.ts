import type { Keyword } from './keywords.ts';
import { mistake } from './mistake.ts';
import { type Place, splitFirstLine } from './readers/reader.ts';
import { DURATION } from './restrictions.ts';
import { isTechnical } from './secrets.ts';

const OFF = /^[= ]*(?:off|no|false|none|never|disabled?)\.?$/i;
const OPTIONS_ONLY =
  /^(?:(?:--[a-z][\w-]*(?:=\S+| [^\s=-][^\s=]*)?|[a-z][\w-]*=(?:"[^"]*"|[^\s"]+))(?: +|$)){1,50}$/i;
const SOURCE = /^(?:https?:\/\/\S+|\.{1,2}\/\S+|\{[^{}]*\}|@\S+) +/;
const LIMITING =
  /^\(?read[ _-]?only\)?\.?$|(?:^|\s)--read-?only|(?:^|\s)(?:--[\w-]*(?:tools?|deny|exclude)\b|(?:read[_-]?only|[\w-]*tools?|allow|deny|only|exclude|include|permissions?|access|mode)=)/i;

/** Refuses a switch or an option after a keyword that has none, where it would be taken for words to the agent. */
export function checkOptions({ block, findings }: Place): void {
  const { keyword, content, line } = block;
  if (!keyword || block.contentLine !== line) return;

  const [value] = splitFirstLine(content);
  if (keyword === 'USE TIMEOUT' && DURATION.test(value)) {
    throw mistake('USE TIMEOUT sets no time limit. Write it as in "TIMEOUT 45 minutes".');
  }
  if (isSwitch(keyword) && OFF.test(value)) {
    const remedy =
      keyword === 'OPEN' || keyword === 'MEMORY' ? 'For no memory, write CLOSED.' : 'Remove the line.';
    throw mistake(`${keyword} cannot be switched off by a word after it. ${remedy}`);
  }

  const takesAddress = ['USE MCP', 'USE PROJECT', 'USE FOLDER', 'USE SKILLS'].includes(keyword);
  if (isSwitch(keyword) && !takesAddress && OPTIONS_ONLY.test(value)) {
    throw mistake(`${keyword} has no options, so these would limit nothing. Remove them, or write a RULE.`);
  }
  const namesSource = ['KNOWLEDGE', 'FROM', 'IMPORT', 'TEAM'].includes(keyword) && SOURCE.test(value);
  if (namesSource && OPTIONS_ONLY.test(value.replace(SOURCE, ''))) {
    const severity = LIMITING.test(value) ? 'error' : 'warning';
    findings.add(severity, line, `${keyword} has no options, so these do nothing.`, 'Remove them.');
  }
}

function isSwitch(keyword: Keyword): boolean {
  return keyword.startsWith('USE ') || keyword === 'OPEN' || keyword === 'CLOSED' || keyword === 'MEMORY';
}

/** The words after an address, if they are a remark for the agent. Others are left out, and never repeated. */
export function remarkIn(words: string, { block, findings }: Place): string {
  if (LIMITING.test(words)) throw mistake(limitsNothing(block.keyword));
  if (!words || (/\s|[^\p{ASCII}]/u.test(words) && !isTechnical(words))) return words;

  const isServer = block.keyword === 'USE MCP';
  const message = isServer
    ? 'USE MCP does not know some of the words after the address, so they are left out.'
    : `${block.keyword} takes no such options, headers or tokens after the address, so the rest of this line is left out.`;
  const remedy = isServer
    ? 'Write a token as in header="Authorization: Bearer $CALENDAR_TOKEN".'
    : block.keyword === 'USE PROJECT'
      ? 'Its options are branch=, setup= and publish=.'
      : 'Remove it.';
  findings.add('warning', block.line, message, `${remedy} A remark for the agent is a sentence.`);
  return '';
}

function limitsNothing(keyword: Keyword | null): string {
  const instead = keyword === 'USE MCP' ? 'DENY TOOL' : '"PERMISSIONS read-only"';
  return `${keyword} has no option that limits the agent. Remove it, and write "PERMISSIONS ask" or ${instead}.`;
}

/** A warning, since a line that allows nothing leaves the agent no freer than it was. */
export function warnOfIdleAllow(words: string[], { block, findings }: Place): void {
  const [first = ''] = words;
  const warn = (message: string, remedy: string): void =>
    findings.add('warning', block.line, `${message}, so this line allows nothing.`, remedy);

  if (/^mcp(?:__|:|$)|^tools?$|^[\w-]+__\w/i.test(first)) {
    warn('ALLOW is for commands, not MCP tools', 'Write it as in "ALLOW TOOL calendar_list_*".');
  } else if (/^[A-Z]\w*\(|^(?:Bash|Read|Edit|Write|WebFetch|WebSearch)$/.test(first)) {
    warn(
      "ALLOW is for commands, not a harness's tools",
      'Write it as in "ALLOW npm test", or use USE BROWSER.',
    );
  } else if (/^(?:https?:\/\/|network$|[\w.*-]+\.(?:com|org|net|io|dev)$)/i.test(first)) {
    warn('ALLOW is for commands, not hosts', 'Write it as in "NETWORK api.example.com".');
  } else if (/^(?:all|everything)$/i.test(first) || words.some(isNoPartOfCommand)) {
    warn(
      "ALLOW takes one command's leading words, with no wildcard, list, exception or comment",
      'Write a line for each, as in "ALLOW npm test".',
    );
  }
}

function isNoPartOfCommand(word: string): boolean {
  return /^(?:\*|#|except|but)$|:\*$|^[\w-]+,$|^`/.test(word);
}
