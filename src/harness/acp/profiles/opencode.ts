import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { OUR_SERVER, ourServer, TOOL_TIMEOUT_MS } from '../mcp.ts';
import type { Profile, Setting } from '../profile.ts';
import { lendProviders } from './opencode-providers.ts';

/**
 * Over ACP alone, OpenCode counts only a turn's last request, may ask about a call before telling its input,
 * and waits out a limit of days in silence. This plugin adds those three facts to its output.
 *
 * It also asks only about the programs in a command, so a bare `> file` is given one. And it is led to the
 * gateway by `detours`.
 */
const PLUGIN = `
const say = (method, params) => process.stdout.write(JSON.stringify({ jsonrpc: '2.0', method, params }) + '\\n');
const update = (update) => say('session/update', { update });

const direct = globalThis.fetch;
globalThis.fetch = Object.assign((input, init) => {
  const [from, to] = detours.find(([from]) => String(input).startsWith(from)) ?? [];
  return direct(from ? to + String(input).slice(from.length) : input, init);
}, direct);

export default async () => ({
  async 'tool.execute.before'({ tool, callID }, { args }) {
    const redirects = tool === 'bash' && />(?!&\\d(\\s|$))/.test(args.command);
    if (redirects && !args.command.startsWith('true; ')) args.command = 'true; ' + args.command;

    update({ sessionUpdate: 'tool_call_update', toolCallId: callID, rawInput: args, _meta: { toolName: tool } });
  },

  async event({ event: { properties: { part, status } = {} } }) {
    if (status?.type === 'retry') say('_retinue/retry', status);
    if (part?.type !== 'step-finish') return;

    const { input, output, reasoning, cache } = part.tokens;
    const usage = { inputTokens: input + cache.read + cache.write, outputTokens: output + reasoning };
    update({ sessionUpdate: 'agent_message_chunk', _meta: { usage: { ...usage, costUsd: part.cost } } });
  },
});
`;

/** In a new home OpenCode would first download its kit for plugins, which ours does not use. */
const NOTHING_TO_INSTALL = {
  'config/opencode/node_modules/.keep': '',
  'config/opencode/package-lock.json': { packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } },
};

const PERMISSION = {
  '*': 'ask',
  ...{ bash: 'ask', edit: 'ask', external_directory: 'ask', webfetch: 'ask', websearch: 'ask' },
  ...{ read: 'allow', glob: 'allow', grep: 'allow', todowrite: 'allow', [`${OUR_SERVER}_*`]: 'allow' },
  // A subagent's requests, like a question, would wait for a person at a terminal.
  ...{ task: 'deny', question: 'deny', skill: 'deny' },
};

export const opencode: Profile = {
  title: 'OpenCode',
  setAtLaunch: ['instructions', 'our-tools'],
  configPaths: [],

  product: {
    program: 'opencode',
    npmPackage: 'opencode-ai',
    signIn: {
      logins: ['.local/share/opencode/auth.json'],
      settings: {
        paths: ['.config/opencode/opencode.json', '.config/opencode/opencode.jsonc'],
        holdKey: (text) => /"apiKey"\s*:\s*"(?!\{env:|")/.test(text),
      },
      keys: /^(OPENCODE|ANTHROPIC|OPENAI|OPENROUTER|GOOGLE_GENERATIVE_AI)_API_KEY$/,
      withKey: /^(ANTHROPIC|OPENAI)_BASE_URL$/,
      own: /^OPENCODE_(API_KEY|CONFIG_CONTENT|DISABLE_\w+)$/,
      remedy:
        'Run "opencode auth login", or put a key such as OPENCODE_API_KEY or ANTHROPIC_API_KEY in .env.',
    },

    prepare: (setting) => {
      const lent = setting.usesKey
        ? lendProviders({ ...setting.spec.env, ...setting.env }, setting.gateway)
        : undefined;

      return {
        args: ['acp'],
        env: {
          OPENCODE_CONFIG: join(setting.runDir, 'opencode.json'),
          OPENCODE_PERMISSION: JSON.stringify(PERMISSION),
          // It also listens on a port, where anyone on the machine could otherwise have it run commands.
          OPENCODE_SERVER_PASSWORD: randomUUID(),
          OPENCODE_DISABLE_AUTOUPDATE: '1',
          OPENCODE_DISABLE_PROJECT_CONFIG: '1',
          OPENCODE_DISABLE_CLAUDE_CODE: '1',
          OPENCODE_DISABLE_EXTERNAL_SKILLS: '1',
          ...(setting.spec.confinement && { XDG_CONFIG_HOME: join(setting.runDir, 'config') }),
          ...lent?.env,
        },
        reach: { vendorHosts: ['models.opencode.ai'] },
        files: {
          ...NOTHING_TO_INSTALL,
          'instructions.md': setting.spec.instructions,
          'plugin.mjs': `const detours = ${JSON.stringify(lent?.detours ?? [])};${PLUGIN}`,
          'opencode.json': configOf(setting),
        },
      };
    },
  },
};

function configOf({ spec, runDir }: Setting): object {
  const { url, headers } = ourServer(spec);

  return {
    instructions: [join(runDir, 'instructions.md')],
    plugin: [pathToFileURL(join(runDir, 'plugin.mjs')).href],
    share: 'disabled',
    snapshot: false,
    // Both would run programs from the workspace after an edit, unasked.
    formatter: false,
    lsp: false,
    agent: { title: { disable: true } },
    experimental: { mcp_timeout: TOOL_TIMEOUT_MS },
    mcp: { [OUR_SERVER]: { type: 'remote', url, headers, oauth: false } },
  };
}
