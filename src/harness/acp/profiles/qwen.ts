import { join } from 'node:path';
import * as z from 'zod';
import type { SessionSpec } from '../../contract.ts';
import { parseMessage } from '../../harness-process.ts';
import { OUR_SERVER, ourServer, TOOL_TIMEOUT_MS } from '../mcp.ts';
import { flag, type Profile } from '../profile.ts';
import { skillsRootOf } from '../skills.ts';

/** These wait for a person at a terminal, leave the workspace, or call the model with no turn to answer. */
const UNFIT_TOOLS = [
  ...['ask_user_question', 'enter_plan_mode', 'exit_plan_mode', 'enter_worktree', 'exit_worktree'],
  ...[
    'agent',
    'monitor',
    'loop_wakeup',
    'cron_create',
    'cron_delete',
    'cron_list',
    'get_goal',
    'update_goal',
  ],
];

const USUAL_URL = 'https://dashscope.aliyuncs.com/compatible-mode/v1';

/** The two places in its settings where `/auth` saves a key. */
const WithKey = z.union([
  z.object({
    env: z.record(z.string(), z.unknown()).refine((env) => /_KEY/.test(Object.keys(env).join())),
  }),
  z.object({ security: z.object({ auth: z.object({ apiKey: z.string().min(1) }) }) }),
]);

export const qwen: Profile = {
  title: 'Qwen Code',
  setAtLaunch: ['instructions', 'model', 'thinking', 'our-tools'],
  skillTool: 'skill',
  configPaths: ['.qwen', '.env', '.mcp.json'],

  product: {
    program: 'qwen',
    npmPackage: '@qwen-code/qwen-code',
    signIn: {
      logins: ['.qwen/oauth_creds.json'],
      settings: {
        paths: ['.qwen/settings.json'],
        holdKey: (text) => WithKey.safeParse(parseMessage(text)).success,
      },
      keys: /^OPENAI_API_KEY$/,
      withKey: /^OPENAI_(BASE_URL|MODEL)$/,
      own: /^(QWEN_MODEL|DASHSCOPE_API_KEY|BAILIAN_\w+_KEY)$/,
      remedy: 'Run "qwen" and use /auth, or put OPENAI_API_KEY, OPENAI_BASE_URL and OPENAI_MODEL in .env.',
    },

    prepare: ({ spec, runDir, usesKey, env, gateway }) => ({
      args: [
        ...['--acp', '--approval-mode=default', '--extensions=none'],
        ...flag('allowed-mcp-server-names', OUR_SERVER),
        ...flag('auth-type', usesKey ? 'openai' : null),
        ...flag('model', spec.model.name),
      ],
      env: {
        QWEN_SYSTEM_MD: join(runDir, 'instructions.md'),
        QWEN_CODE_SYSTEM_SETTINGS_PATH: join(runDir, 'settings.json'),
        // Otherwise the first turn begins before the MCP tools are known.
        QWEN_CODE_LEGACY_MCP_BLOCKING: '1',
        QWEN_CODE_NO_RELAUNCH: 'true',
        QWEN_DISABLE_AUTO_TITLE: '1',
        NO_BROWSER: '1',
        ...(usesKey &&
          gateway.cover(env, {
            url: ['OPENAI_BASE_URL', USUAL_URL],
            keys: Object.keys(env).filter((name) => name.endsWith('_KEY')),
          })),
      },
      files: { 'instructions.md': spec.instructions, 'settings.json': settingsOf(spec) },
    }),
  },
};

function settingsOf(spec: SessionSpec): object {
  const { url, headers } = ourServer(spec);
  const skills = skillsRootOf(spec);

  return {
    disableAllHooks: true,
    general: { enableAutoUpdate: false },
    privacy: { usageStatisticsEnabled: false },
    ui: { enableFollowupSuggestions: false },
    memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false },
    // A folder that is named counts as the user's.
    skills: {
      disabledLevels: ['project', 'extension', 'bundled', ...(skills ? [] : ['user'])],
      directories: skills && [skills],
    },
    model: { reasoningEffort: spec.thinking ?? undefined, generationConfig: { maxRetries: 0 } },
    tools: { toolSearch: { enabled: false }, disabled: [...UNFIT_TOOLS, ...(skills ? [] : ['skill'])] },
    permissions: { ask: ['run_shell_command', 'edit', 'write_file', 'notebook_edit', 'web_fetch'] },
    mcpServers: { [OUR_SERVER]: { httpUrl: url, headers, timeout: TOOL_TIMEOUT_MS, trust: true } },
  };
}
