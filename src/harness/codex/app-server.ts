import { mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { packageVersion } from '../../base/package.ts';
import type { Rpc } from '../rpc.ts';

export const LOGIN_FILE = 'auth.json';

/** Each of these acts without asking, goes on after the turn, or brings in configuration from elsewhere. */
const FEATURES_OFF = [
  ...['apps', 'plugins', 'hooks', 'memories', 'goals', 'multi_agent', 'tool_suggest'],
  ...['browser_use', 'computer_use', 'image_generation', 'shell_snapshot', 'unbounded_connection_retries'],
];

const SETTINGS = {
  ...Object.fromEntries(FEATURES_OFF.map((feature) => [`features.${feature}`, false])),
  // A steering message would cut the model's call off, and its provider would never say what that call cost.
  'features.instant_interrupt': false,
  // The tool is offered in any case, and without this is refused.
  'features.default_mode_request_user_input': true,
  'analytics.enabled': false,
  'feedback.enabled': false,
  'agents.enabled': false,
  'skills.bundled.enabled': false,
  'skills.include_instructions': false,
  check_for_update_on_startup: false,
  project_root_markers: [],
  project_doc_max_bytes: 0,
};

/** Arguments are public: a setting that may hold a secret goes with the thread instead. */
export function appServerArgs(more: Record<string, string | undefined> = {}): string[] {
  const settings = Object.entries({ ...SETTINGS, ...more }).filter(([, value]) => value !== undefined);
  return ['app-server', ...settings.flatMap(([key, value]) => ['-c', `${key}=${JSON.stringify(value)}`])];
}

export async function greet(rpc: Rpc): Promise<void> {
  const clientInfo = { name: 'retinue', title: 'Retinue', version: packageVersion() };
  await rpc.call('initialize', { clientInfo, capabilities: { experimentalApi: true } });
  rpc.notify('initialized');
}

/**
 * Makes a `CODEX_HOME` with none of the user's instructions, rules, hooks or MCP servers. A login is linked
 * and never copied: its refresh token works once, and Codex saves the next one through the link.
 */
export function prepareHome(home: string, loginFile: string | undefined): void {
  mkdirSync(home, { recursive: true, mode: 0o700 });

  const link = join(home, LOGIN_FILE);
  if (loginFile !== undefined && targetOf(link) === loginFile) return;

  rmSync(link, { force: true, recursive: true });
  if (loginFile !== undefined) symlinkSync(loginFile, link);
}

function targetOf(link: string): string | undefined {
  try {
    return readlinkSync(link);
  } catch {
    return undefined;
  }
}
