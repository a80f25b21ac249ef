import type { Subject } from './rig.ts';

export const anthropicError = (status: number, type: string, message: string) => ({
  status,
  body: { type: 'error', error: { type, message } },
});

export const claude: Subject = {
  name: 'claude-code',
  program: 'claude',
  environment: (url) => ({ ANTHROPIC_BASE_URL: url, CLAUDE_CODE_OAUTH_TOKEN: 'dummy' }),
  shell: (command) => ({ tool: 'Bash', input: { command, description: 'Run it' } }),
  loadSkill: (name) => [{ tool: 'Skill', input: { skill: `retinue:${name}` } }],
  unauthorized: anthropicError(401, 'authentication_error', 'Invalid bearer token'),
  usageLimit: (resetsAt) => ({
    ...anthropicError(429, 'rate_limit_error', 'This request would exceed your limit.'),
    headers: {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-representative-claim': 'seven_day',
      'anthropic-ratelimit-unified-reset': String(resetsAt / 1000),
    },
  }),
};

export const openaiError = (status: number, code: string, more: object = {}) => ({
  status,
  body: { error: { type: code, code, message: `The provider says ${code}.`, ...more } },
});

export const codex: Subject = {
  name: 'openai-codex',
  program: 'codex',
  model: 'gpt-5.5',
  environment: (url) => ({ OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: 'dummy' }),
  shell: (cmd) => ({ tool: 'exec_command', input: { cmd, yield_time_ms: 30_000 } }),
  mcpCall: (server, tool, input) => [{ namespace: `mcp__${server}`, tool: tool.replaceAll('-', '_'), input }],
  loadSkill: (name) => [
    ({ body }) => codex.shell(`cat ${body.match(/\/[\w./-]+\/retinue\/skills/g)?.at(-1)}/${name}/SKILL.md`),
  ],
  isSideCall: () => false,
  unauthorized: openaiError(401, 'invalid_api_key'),
  usageLimit: (resetsAt) => ({
    ...openaiError(429, 'usage_limit_reached', { resets_at: resetsAt / 1000 }),
    headers: {
      'x-codex-primary-used-percent': '100',
      'x-codex-primary-window-minutes': '10080',
      'x-codex-primary-reset-at': String(resetsAt / 1000),
    },
  }),
};

/** The model's call of the harness's own tool for making a file of one line. */
export function writeFileCall({ name }: Subject, path: string, line: string) {
  return name === 'claude-code'
    ? { tool: 'Write', input: { file_path: path, content: `${line}\n` } }
    : { tool: 'apply_patch', input: `*** Begin Patch\n*** Add File: ${path}\n+${line}\n*** End Patch` };
}
