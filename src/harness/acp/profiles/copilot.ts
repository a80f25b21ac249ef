import { join } from 'node:path';
import { mcpFile, OUR_SERVER, TOOL_TIMEOUT_MS } from '../mcp.ts';
import { flag, type Profile } from '../profile.ts';

export const copilot: Profile = {
  title: 'GitHub Copilot CLI',
  setAtLaunch: ['instructions', 'model', 'thinking', 'our-tools', 'mcp-servers'],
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
      prefersKey: true,
      remedy: 'Run "copilot login", or put COPILOT_GITHUB_TOKEN in .env.',
    },

    prepare: ({ spec, runDir }) => ({
      args: [
        ...['--acp', '--no-auto-update', '--no-ask-user', '--disable-builtin-mcps', '--disallow-temp-dir'],
        ...[`--additional-mcp-config=@${join(runDir, 'mcp.json')}`, `--allow-tool=${OUR_SERVER}`],
        ...flag('model', spec.model.name),
        ...flag('reasoning-effort', spec.thinking),
      ],
      env: { COPILOT_CUSTOM_INSTRUCTIONS_DIRS: runDir },
      files: {
        'agent.instructions.md': spec.instructions,
        'mcp.json': mcpFile(spec, 'http', { tools: ['*'], timeout: TOOL_TIMEOUT_MS }),
      },
    }),
  },
};
