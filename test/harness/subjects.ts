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
