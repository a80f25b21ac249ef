import type { McpServer, RemoteServer } from './definition.ts';
import { readServerOptions, VARIABLE_IN_TEXT } from './mcp-options.ts';
import { mistake } from './mistake.ts';
import { remarkIn } from './options.ts';
import type { Place } from './readers/reader.ts';
import { isUrl, lastSegment, splitFirstWord } from './references.ts';
import { slugOf } from './slug.ts';
import { splitWords } from './words.ts';

/** Programs that only start the server which an argument names. */
const LAUNCHERS = /^(?:npx|pnpx|bunx|uvx|uv|pipx|node|tsx|deno|bun|python[\d.]*|docker|run)$/;
const SECRET_FLAG = /^(?:-H|--[\w-]*(?:header|token|key|secret|password))$/;
const PLAIN_LABELS = ['www', 'mcp', 'api', 'url'];
/** Model APIs take tool names of 64 ASCII characters, and the server's name is only a part of each. */
const MAX_NAME_CHARS = 20;

interface McpLine {
  server: McpServer;
  /** Whether `name=` gave its name. */
  isNamed: boolean;
  /** The words for the agent, if there are any. */
  remark: string;
}

export function readMcpLine(content: string, place: Place): McpLine {
  const [first, rest] = splitFirstWord(content);
  if (!first) throw mistake('USE MCP names no server. Give its URL, or the command that starts it.');

  if (/^-|^\w+=/.test(first)) {
    throw mistake(
      'USE MCP begins with a URL or a program, not an option or a variable. Options go last, and ENV names variables.',
    );
  }

  if (!isAddress(first)) {
    const [, command = content, name] = /^(.*\S)\s+name=("[^"]*"|[^\s"']*)$/.exec(content) ?? [];
    return named(serverStartedBy(command, place.dir), name?.replaceAll('"', ''), '');
  }

  const { name, headers, oauth, others } = readServerOptions(rest, place);
  const server: RemoteServer = { kind: 'url', name: nameOfAddress(first), url: first, headers, oauth };
  return named(server, name, remarkIn(others, place));
}

function named(server: McpServer, name: string | undefined, remark: string): McpLine {
  if (name === undefined) return { server, isNamed: false, remark };

  if (!/^[a-z][\w-]*$/i.test(name) || name.length > MAX_NAME_CHARS) {
    throw mistake(
      `name= takes a letter and then letters, digits, "-" or "_", ${MAX_NAME_CHARS} at most, as in "name=calendar".`,
    );
  }
  return { server: { ...server, name }, isNamed: true, remark };
}

/** A variable may stand for the whole address, or for any part of it. */
function isAddress(word: string): boolean {
  return isUrl(word.replace(VARIABLE_IN_TEXT, (_, __, ___, at) => (at === 0 ? 'http://host' : '1')));
}

function nameOfAddress(address: string): string {
  const host = address.replace(/^https?:\/\/(?:[^/]*@)?/i, '').split(/[/:?#]/)[0] ?? '';
  const labels = host.toLowerCase().split(host.startsWith('$') ? /[${}_.]/ : '.');
  return serverName(labels.find((label) => /^[a-z]/.test(label) && !PLAIN_LABELS.includes(label)) ?? '');
}

function serverStartedBy(line: string, dir: string): McpServer {
  const words = splitWords(line);
  const [command = '', ...args] = words;
  // The name reaches the model, so it is never taken from what may be a secret.
  const program = words
    .filter((word, at) => !/^[\w-]+(?:=(?!=)|: )/.test(word) && !SECRET_FLAG.test(words[at - 1] ?? ''))
    .map(lastSegment)
    .find((word) => !LAUNCHERS.test(word) && !word.startsWith('-'));

  return { kind: 'command', name: serverName(program?.split(/[.@:]/)[0] ?? ''), command, args, dir };
}

function serverName(text: string): string {
  const name = slugOf(text.replace(/\P{ASCII}/gu, '').slice(0, MAX_NAME_CHARS));
  return name && name !== 'retinue' ? name : 'server';
}
