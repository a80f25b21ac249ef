import { join } from 'node:path';
import { mcpFile } from '../mcp.ts';
import { flag, type Profile } from '../profile.ts';
import { skillFilesOf } from '../skills.ts';
import { lendProvider, PROVIDERS_FILE } from './cline-provider.ts';

/** The longest that Cline accepts. */
const TOOL_TIMEOUT_SECONDS = 3600;

export const cline: Profile = {
  title: 'Cline',
  setAtLaunch: ['instructions', 'thinking', 'our-tools'],
  asksAboutOurTools: true,
  skillTool: 'skills',
  dropsImages: true,
  configPaths: ['.cline', '.clinerules/hooks', '.agents/plugins'],

  product: {
    program: 'cline',
    npmPackage: 'cline',
    signIn: {
      logins: [PROVIDERS_FILE],
      keys: /^CLINE_API_KEY$/,
      own: /^CLINE_(API_KEY|PROVIDER|MODEL)$/,
      remedy: 'Run "cline auth", or put CLINE_API_KEY and CLINE_PROVIDER in .env.',
    },

    prepare: (setting) => {
      const { spec, runDir, home } = setting;
      const lent = lendProvider(setting);

      return {
        args: [
          '--acp',
          '--auto-approve=false',
          ...flag('thinking', spec.thinking === 'max' ? 'xhigh' : spec.thinking),
        ],
        env: {
          // Rules, hooks and plugins come from the first folder; the login and conversations from the second.
          CLINE_DIR: runDir,
          CLINE_DATA_DIR: join(home, '.cline/data'),
          CLINE_MCP_SETTINGS_PATH: join(runDir, 'mcp.json'),
          // Otherwise it starts a daemon that all agents would share.
          CLINE_SESSION_BACKEND_MODE: 'local',
          CLINE_NO_AUTO_UPDATE: '1',
          CLINE_TELEMETRY_DISABLED: '1',
          ...lent.env,
        },
        reach: { idleHosts: ['*.cline.bot', 'models.dev'] },
        files: {
          ...lent.files,
          ...skillFilesOf(spec),
          'rules/instructions.md': spec.instructions,
          'mcp.json': mcpFile(spec, 'streamableHttp', { timeout: TOOL_TIMEOUT_SECONDS }),
        },
      };
    },
  },
};
