import type { McpServer } from '../definition.ts';
import { mistake } from '../mistake.ts';
import { remarkIn } from '../options.ts';
import { isUrl, pathFrom, unwrap } from '../references.ts';
import { slugOf } from '../slug.ts';
import { splitWords } from '../words.ts';
import { type Effect, type Place, type Reader, type Readers, warnIfMissing } from './reader.ts';

/** Programs that only start the server which an argument names. */
const LAUNCHERS = /^(?:npx|pnpx|bunx|uvx|uv|pipx|node|tsx|deno|bun|python[\d.]*|docker|run)$/;
const SECRET_FLAG = /^(?:-H|--[\w-]*(?:header|token|key|secret|password))$/;
const REMOTE_REPOSITORY = /^(?:[a-z][a-z+]*:\/\/|[\w.-]+@[\w.-]+:)/i;
const HOSTED_REPOSITORY = /^(?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)\//i;

function web(label: string): Reader {
  return (content) => (draft) => {
    draft.definition.usesWeb = true;
    draft.say('Tools', content && `${label}: ${content}`);
  };
}

function missing(label: string): Reader {
  return (content, { block, findings }) => {
    const message = `${block.keyword} has no built-in tool in Retinue.`;
    findings.add('warning', block.line, message, 'Connect one with USE MCP.');

    return (draft) => draft.say('Tools', content && `${label}, if you have a tool for it: ${content}`);
  };
}

/** The `USE` keywords that give the agent something to work with. */
export const TOOL_READERS = {
  'USE MCP': readMcpServer,
  'USE PROJECT': readProject,
  'USE BROWSER': web('Browsing'),
  'USE SEARCH ENGINE': web('Web search'),
  'USE DEEPSEARCH': web('Research on the web'),
  'USE CALENDAR': missing('The calendar'),
  'USE EMAIL': missing('Email'),
  'USE SPAWN': missing('Creating agents'),
  'USE IMAGE GENERATOR': missing('Making images'),
  'USE POPUP': missing('Pop-ups'),
  'USE PRIVACY': missing('Private mode'),
  'USE USER LOCATION': missing("The user's location"),
} satisfies Readers;

function readMcpServer(content: string, place: Place): Effect {
  const [first, rest] = splitFirstWord(content);
  if (!first) throw mistake('USE MCP names no server. Give its URL, or the command that starts it.');

  if (/^-|^\w+=/.test(first)) {
    throw mistake(
      'USE MCP begins with a URL or a program, not an option or a variable. Name variables with ENV.',
    );
  }

  const server = isUrl(first) ? serverAt(first) : serverStartedBy(content, place.dir);
  const remark = server.kind === 'url' ? remarkIn(rest, place) : '';
  return (draft) => {
    draft.definition.mcpServers.push(server);
    draft.say('Tools', remark && `The tools of ${server.name}: ${remark}`);
  };
}

function serverAt(url: string): McpServer {
  const labels = new URL(url).hostname.split('.');
  const name = labels.find((label) => /^[a-z]/.test(label) && !['www', 'mcp', 'api'].includes(label));
  return { kind: 'url', name: serverName(name ?? ''), url };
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

/** Model APIs take tool names of 64 ASCII characters, and harnesses put this name in front of each. */
function serverName(text: string): string {
  const name = slugOf(text.replace(/\P{ASCII}/gu, '').slice(0, 20));
  return name && name !== 'retinue' ? name : 'server';
}

function readProject(content: string, place: Place): Effect {
  const { dir, shelf } = place;
  const whole = unwrap(content);
  const isOnePath = whole.includes(' ') && shelf.around.exists(pathFrom(dir, whole));
  const [written, rest] = isOnePath ? [whole, ''] : splitFirstWord(content);
  if (!written || written.startsWith('-')) {
    throw mistake('USE PROJECT names no repository. Give its URL or its path.');
  }

  const remark = remarkIn(rest, place);
  const address = HOSTED_REPOSITORY.test(written) ? `https://${written}` : written;
  const repository = REMOTE_REPOSITORY.test(address) ? address : pathFrom(dir, address);
  if (!REMOTE_REPOSITORY.test(address)) warnIfMissing(address, place);

  const folder = lastSegment(repository).replace(/\.git$/, '');
  const name = /^\w[\w.-]{0,79}$/.test(folder) ? folder : slugOf(folder) || 'project';

  return (draft) => {
    draft.definition.projects.push({ name, repository });
    draft.say('Tools', remark && `The project ${name}: ${remark}`);
  };
}

function splitFirstWord(content: string): [string, string] {
  const first = /^(?:"[^"]*"|'[^']*'|\{[^{}]*\}(?!\})|\S*)/.exec(content)?.[0] ?? '';
  return [unwrap(first), content.slice(first.length).trim()];
}

function lastSegment(path: string): string {
  return path.split('/').findLast(Boolean) ?? '';
}
