import { join } from 'node:path';
import type { Environment } from '../../../process/environment.ts';
import { OUR_SERVER, TOOL_TIMEOUT_MS } from '../mcp.ts';
import { flag, type Profile, type Setting } from '../profile.ts';

/**
 * Left to itself, Gemini trusts every MCP server that it is allowed to use, and runs the commands that it deems
 * harmless unasked. Only a rule with a pattern stops the latter.
 */
const POLICY = `
[[rule]]
toolName = ["run_shell_command", "write_file", "replace", "web_fetch", "google_web_search"]
argsPattern = "."
decision = "ask_user"
priority = 900

[[rule]]
toolName = "*"
mcpName = "*"
decision = "ask_user"
priority = 900

[[rule]]
toolName = "*"
mcpName = "${OUR_SERVER}"
decision = "allow"
priority = 910

[[rule]]
toolName = ["enter_plan_mode", "ask_user", "activate_skill"]
decision = "deny"
priority = 900
`;

export const gemini: Profile = {
  title: 'Gemini CLI',
  setAtLaunch: ['instructions', 'model', 'our-tools'],
  toolName: (callId) => callId.split('__')[0] ?? callId,
  configPaths: ['.gemini'],

  product: {
    program: 'gemini',
    npmPackage: '@google/gemini-cli',
    signIn: {
      logins: ['.gemini/oauth_creds.json', '.gemini/google_accounts.json', '.gemini/gemini-credentials.json'],
      keys: /^(GEMINI_API_KEY|GOOGLE_GENAI_USE_VERTEXAI)$/,
      isSubscription: (keys) => Object.keys(keys).length === 0,
      withKey: /^GOOGLE_(API_KEY|(GEMINI|VERTEX)_BASE_URL)$/,
      own: /^(GEMINI_MODEL|GOOGLE_CLOUD_(PROJECT|LOCATION))$/,
      // Google ended personal logins on 2026-06-18. Their files remain, and look like those of a licence that works.
      prefersKey: { billing: 'tokens' },
      remedy:
        'Put GEMINI_API_KEY in .env. Signing in by running "gemini" works only with a Code Assist Standard or Enterprise licence.',
    },

    prepare: (setting) => {
      const { spec, runDir } = setting;
      return {
        args: [
          ...[
            '--acp',
            '--approval-mode=default',
            '--extensions=none',
            `--policy=${join(runDir, 'policy.toml')}`,
          ],
          ...flag('allowed-mcp-server-names', OUR_SERVER),
          ...spec.readable.flatMap((dir) => flag('include-directories', dir)),
          ...flag('model', spec.model.name),
        ],
        env: {
          GEMINI_SYSTEM_MD: join(runDir, 'instructions.md'),
          // It connects to no MCP server from a folder that it does not trust.
          GEMINI_CLI_TRUST_WORKSPACE: 'true',
          GEMINI_CLI_NO_RELAUNCH: 'true',
          NO_BROWSER: '1',
          ...(setting.usesKey && coverKeys(setting)),
        },
        files: { 'instructions.md': spec.instructions, 'policy.toml': POLICY },
        // Its system-wide settings count only if root owns them, and the user's are not ours to edit.
        workspaceFiles: { '.gemini/settings.json': settingsOf(setting) },
      };
    },
  },
};

function coverKeys({ env, gateway }: Setting): Environment {
  const url: [string, string] = env.GEMINI_API_KEY
    ? ['GOOGLE_GEMINI_BASE_URL', 'https://generativelanguage.googleapis.com']
    : ['GOOGLE_VERTEX_BASE_URL', 'https://aiplatform.googleapis.com'];
  const keys = ['GEMINI_API_KEY', 'GOOGLE_API_KEY'];

  // Without a key, Vertex signs each request with the user's own credentials, for a region's own address.
  return keys.some((name) => env[name]) ? gateway.cover(env, { url, keys }) : {};
}

function settingsOf({ usesKey, env, allowCredits }: Setting): object {
  const keyType = env.GEMINI_API_KEY ? 'gemini-api-key' : 'vertex-ai';
  const ours = {
    httpUrl: '$RETINUE_MCP_URL',
    headers: { Authorization: 'Bearer $RETINUE_TURN_TOKEN' },
    timeout: TOOL_TIMEOUT_MS,
  };

  return {
    ...(usesKey && { security: { auth: { selectedType: keyType } } }),
    ...(!allowCredits && { billing: { overageStrategy: 'never' } }),
    general: { maxAttempts: 2, enableAutoUpdate: false },
    advanced: { ignoreLocalEnv: true },
    context: { memoryBoundaryMarkers: [] },
    hooksConfig: { enabled: false },
    skills: { enabled: false },
    // The tools of a subagent would not be put to us.
    experimental: { enableAgents: false },
    privacy: { usageStatisticsEnabled: false },
    mcpServers: { [OUR_SERVER]: ours },
  };
}
