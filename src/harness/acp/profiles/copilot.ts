import { join } from 'node:path';
import { mcpFile, OUR_SERVER, TOOL_TIMEOUT_MS } from '../mcp.ts';
import { flag, type Profile } from '../profile.ts';

export const copilot: Profile = {
  title: 'GitHub Copilot CLI',
  // It has a flag for the thinking level, but with that it fails on any model that has none.
  setAtLaunch: ['instructions', 'model', 'our-tools'],
  countsCumulatively: true,
  speaksInReply: true,
  configPaths: [
    '.github/hooks',
    '.github/extensions',
    '.github/copilot',
    '.github/mcp.json',
    '.mcp.json',
    '.claude',
  ],

  product: {
    program: 'copilot',
    npmPackage: '@github/copilot',
    signIn: {
      logins: ['.copilot/config.json', '.config/gh/hosts.yml'],
      keys: /^COPILOT_(GITHUB_TOKEN|PROVIDER_BASE_URL)$/,
      own: /^COPILOT_(MODEL|OFFLINE|GH_HOST|PROVIDER_\w+)$/,
      // It is billed just as the login is.
      prefersKey: { billing: 'unknown' },
      isSubscription: (keys) => !keys.COPILOT_PROVIDER_BASE_URL,
      remedy: 'Run "copilot login", or put COPILOT_GITHUB_TOKEN in .env.',
    },

    prepare: ({ spec, runDir }) => ({
      args: [
        ...['--acp', '--no-auto-update', '--no-ask-user', '--disable-builtin-mcps'],
        ...[`--additional-mcp-config=@${join(runDir, 'mcp.json')}`, `--allow-tool=${OUR_SERVER}`],
        ...flag('model', spec.model.name),
      ],
      // It reads anything in its temporary folder unasked, whatever its flags say.
      env: { COPILOT_CUSTOM_INSTRUCTIONS_DIRS: runDir, TMPDIR: runDir },
      files: {
        'agent.instructions.md': spec.instructions,
        'mcp.json': mcpFile(spec, 'http', { tools: ['*'], timeout: TOOL_TIMEOUT_MS }),
      },
    }),
  },
};
