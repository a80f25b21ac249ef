import { join } from 'node:path';
import { mcpFile, OUR_SERVER, TOOL_TIMEOUT_MS } from '../mcp.ts';
import { flag, type Profile } from '../profile.ts';
import { skillsRootOf } from '../skills.ts';

const OWN_PROVIDER = {
  url: ['COPILOT_PROVIDER_BASE_URL', ''] as [string, string],
  keys: ['COPILOT_PROVIDER_API_KEY', 'COPILOT_PROVIDER_BEARER_TOKEN'],
};

/** A GitHub token is a login: Copilot itself trades it for a model's address and a short-lived token. */
function vendorHostsOf(enterprise?: string): string[] {
  return enterprise
    ? [`*.${enterprise.replace(/^https?:\/\/|\/$/g, '')}`]
    : ['api.github.com', '*.githubcopilot.com'];
}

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

    prepare: ({ spec, runDir, env, gateway }) => ({
      args: [
        ...['--acp', '--no-auto-update', '--no-ask-user', '--disable-builtin-mcps'],
        ...[`--additional-mcp-config=@${join(runDir, 'mcp.json')}`, `--allow-tool=${OUR_SERVER}`],
        ...flag('model', spec.model.name),
        // It would offer the skills that an agent wrote in its workspace.
        ...flag('excluded-tools', spec.skillsDir ? null : 'skill'),
      ],
      // It reads anything in its temporary folder unasked, whatever its flags say.
      env: {
        COPILOT_CUSTOM_INSTRUCTIONS_DIRS: runDir,
        TMPDIR: runDir,
        ...(spec.skillsDir && { COPILOT_SKILLS_DIRS: skillsRootOf(spec) }),
        ...(env.COPILOT_PROVIDER_BASE_URL && gateway.cover(env, OWN_PROVIDER)),
      },
      reach: env.COPILOT_GITHUB_TOKEN
        ? { vendorHosts: vendorHostsOf(env.COPILOT_GH_HOST) }
        : { idleHosts: vendorHostsOf() },
      files: {
        'agent.instructions.md': spec.instructions,
        'mcp.json': mcpFile(spec, 'http', { tools: ['*'], timeout: TOOL_TIMEOUT_MS }),
      },
    }),
  },
};
