import { join } from 'node:path';
import { DAY_MS, HOUR_MS } from '../../base/clock.ts';
import type { Launch } from '../../process/child.ts';
import { confine } from '../../process/sandbox.ts';
import { confinementOf } from '../confinement.ts';
import type { SessionSpec } from '../contract.ts';
import { OUR_SERVER, type Start } from '../native.ts';
import type { SignIn } from '../sign-in.ts';
import { ASKING_TOOL } from './questions.ts';
import type { OwnSandbox } from './sandbox.ts';
import { QUIET } from './sign-in.ts';
import { SKILL_SETTINGS, SKILL_SWITCHES, SKILL_TOOL } from './skills.ts';

const READING_TOOLS = ['Read', 'Glob', 'Grep'];
const ACTING_TOOLS = ['Bash', 'Edit', 'Write', 'NotebookEdit'];
const WEB_TOOLS = ['WebFetch', 'WebSearch'];

const SWITCHES = {
  ...QUIET,
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
  CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1',
  CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS: '1',
  // A task that ends in the background would call the model with no turn to answer.
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
  // Enough to refresh a token or ride out a blip. Longer waits are the queue's.
  CLAUDE_CODE_MAX_RETRIES: '2',
  ENABLE_TOOL_SEARCH: 'false',
  // A consultation may take hours. The attempt's own time limit is the one that counts.
  MCP_TOOL_TIMEOUT: String(7 * DAY_MS),
  CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT: '0',
  BASH_MAX_TIMEOUT_MS: String(HOUR_MS),
};

/** No instructions, address or token is among the arguments: those follow on stdin. */
export function launchOf(
  { command, spec, signIn, conversationId }: Start<SignIn>,
  sandbox?: OwnSandbox,
): Launch {
  const asked = [
    ...ACTING_TOOLS,
    ...(spec.usesWeb ? WEB_TOOLS : []),
    ...(spec.skillsDir ? [SKILL_TOOL] : []),
  ];
  // Without these rules Claude Code runs the commands that it deems harmless unasked.
  const permissions = { ask: asked, allow: [`mcp__${OUR_SERVER}`] };

  const args = [
    ...['--print', '--verbose', '--input-format=stream-json', '--output-format=stream-json'],
    ...['--include-partial-messages', '--replay-user-messages'],
    ...['--permission-prompt-tool=stdio', '--permission-mode=default'],
    ...['--setting-sources=', '--strict-mcp-config'],
    spec.skillsDir ? `--plugin-dir=${spec.skillsDir}` : '--disable-slash-commands',
    // Otherwise a resumed conversation keeps the instructions that it began with.
    '--system-prompt-snapshot=off',
    `--settings=${JSON.stringify({ permissions, sandbox: sandbox?.settings, ...(spec.skillsDir && SKILL_SETTINGS) })}`,
    `--tools=${[...READING_TOOLS, ...asked, 'Agent', ASKING_TOOL].join(',')}`,
    ...(spec.model.name ? [`--model=${spec.model.name}`] : []),
    ...(spec.thinking ? [`--effort=${spec.thinking}`] : []),
    ...(conversationId ? [`--resume=${conversationId}`] : []),
  ];

  const env = {
    ...withoutKeys(spec.env),
    ...sandbox?.env,
    ...SWITCHES,
    ...(spec.skillsDir && SKILL_SWITCHES),
    ...signIn.env,
    ...stateOf(spec, signIn),
  };
  return confine({ command, args, cwd: spec.workspace, env }, confinementOf(spec, signIn));
}

/**
 * With no settings loaded, Claude Code never clears its conversations, so they go where we do. Our own login does not
 * mind: its file and its entry in the keychain go by `CLAUDE_SECURESTORAGE_CONFIG_DIR`. The everyday login stays with
 * the user's folder, which their own Claude Code clears by their settings.
 */
function stateOf({ confinement, stateDir }: SessionSpec, { confinable }: SignIn): SessionSpec['env'] {
  if (!confinable) return {};

  // A confined agent can write its state, so a process outside the sandbox never takes it for configuration.
  return { CLAUDE_CONFIG_DIR: confinement ? join(stateDir, 'claude') : `${stateDir}.claude` };
}

/** Claude Code prefers a key to a login, so one that a book's `ENV` names would bill a subscriber by the token. */
function withoutKeys(env: SessionSpec['env']): SessionSpec['env'] {
  return { ...env, ANTHROPIC_API_KEY: undefined, ANTHROPIC_AUTH_TOKEN: undefined };
}

export function mcpServersOf({ toolServer }: SessionSpec): Record<string, object> {
  const headers = { Authorization: `Bearer ${toolServer.token}` };
  return { [OUR_SERVER]: { type: 'http', url: toolServer.url, headers } };
}
