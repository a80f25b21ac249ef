import { DAY_MS, SECOND_MS } from '../../base/clock.ts';
import { confinedPath } from '../../base/confined-path.ts';
import type { ThinkingLevel } from '../../book/definition.ts';
import type { Launch } from '../../process/child.ts';
import { confine } from '../../process/sandbox.ts';
import { confinementOf } from '../confinement.ts';
import type { SessionSpec } from '../contract.ts';
import { OUR_SERVER, type Start } from '../native.ts';
import { appServerArgs, prepareHome } from './app-server.ts';
import { sandboxOf } from './sandbox.ts';
import type { CodexSignIn } from './sign-in.ts';
import { SKILL_SETTINGS } from './skills.ts';

/** A consultation may take hours. The attempt's own time limit is the one that counts. */
const TOOL_TIMEOUT_S = (7 * DAY_MS) / SECOND_MS;

export function launchOf({ command, spec, signIn }: Start<CodexSignIn>): Launch {
  // A confined agent can write its state, so a process outside the sandbox never takes it for configuration.
  const home = spec.confinement ? confinedPath(spec.stateDir, 'codex') : `${spec.stateDir}.codex`;
  prepareHome(home, signIn.loginFile);

  const { chatgpt_base_url, openai_base_url } = signIn.routing;
  const args = appServerArgs({ chatgpt_base_url, openai_base_url });
  const env = { ...spec.env, ...signIn.env, CODEX_HOME: home };
  return confine({ command, args, cwd: spec.workspace, env }, confinementOf(spec, signIn));
}

/** What `thread/start` and `thread/resume` are both given. */
export function threadSettings(start: Start<CodexSignIn>, thinking: ThinkingLevel | null): object {
  const { spec, signIn } = start;
  const sandbox = sandboxOf(start);
  const { model, model_provider, model_providers } = signIn.routing;
  const isFull = spec.permissions === 'full';

  return {
    cwd: spec.workspace,
    model: spec.model.name ?? model,
    // Named every time, or a resumed thread goes back to the provider that it began with.
    modelProvider: model_provider ?? 'openai',
    developerInstructions: spec.instructions,
    // Either Retinue's policy decides, or Codex's sandbox does: a command that was approved may be let out of that.
    approvalPolicy: isFull || sandbox ? 'never' : 'untrusted',
    approvalsReviewer: 'user',
    sandbox: sandbox ? undefined : 'danger-full-access',
    config: {
      ...sandbox?.config,
      model_providers,
      model_reasoning_effort: thinking ?? undefined,
      // The API refuses summaries to an organisation that it has not verified.
      model_reasoning_summary: signIn.billing === 'subscription' ? 'auto' : undefined,
      mcp_servers: mcpServersOf(spec),
      ...(spec.skillsDir && SKILL_SETTINGS),
      web_search: spec.usesWeb ? 'live' : 'disabled',
      // It opens any path without asking.
      'features.view_image': isFull || spec.confinement !== null,
      // A login shell would bring in the variables and secrets of the user's profile.
      allow_login_shell: false,
      shell_environment_policy: {
        inherit: 'all',
        ignore_default_excludes: true,
        exclude: Object.keys(signIn.env),
        set: sandbox?.env,
      },
      // Left undecided, Codex would trust the workspace and load the configuration that an agent wrote there.
      projects: { [spec.workspace]: { trust_level: 'untrusted' } },
    },
  };
}

function mcpServersOf({ toolServer }: SessionSpec): Record<string, object> {
  const ours = {
    tool_timeout_sec: TOOL_TIMEOUT_S,
    url: toolServer.url,
    http_headers: { Authorization: `Bearer ${toolServer.token}` },
    default_tools_approval_mode: 'approve',
    required: true,
  };
  return { [OUR_SERVER]: ours };
}
