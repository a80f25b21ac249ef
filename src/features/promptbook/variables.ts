import { isLoopback } from '../../http/guard.ts';
import type { Environment } from '../../process/environment.ts';

/** By the name of the option that each stands for. */
const VARIABLES: Partial<Record<string, string>> = {
  port: 'PORT',
  host: 'PTBK_HOSTNAME',
  publicUrl: 'NEXT_PUBLIC_SITE_URL',
  harness: 'PTBK_HARNESS',
  model: 'PTBK_MODEL',
  thinkingLevel: 'PTBK_THINKING_LEVEL',
};

export const PASSWORD_VARIABLE = 'ADMIN_PASSWORD';
export const TOKEN_VARIABLE = 'PTBK_AGENTS_SERVER_USER_CHAT_WORKER_TOKEN';
const STORAGE_VARIABLES = ['DATABASE', 'SQLITE_PATH', 'AGENT_ROOT'].map(
  (name) => `PTBK_AGENTS_SERVER_${name}`,
);

/** The variable of Promptbook's launcher that stands for an option, if it is set. */
export function promptbookVariableOf(option: string, env: Environment): string | undefined {
  const variable = VARIABLES[option];
  const value = variable && env[variable]?.trim();
  if (!value) return undefined;

  // A stock address on this machine would send every link to the wrong port as soon as that is changed.
  const isLocalSite = option === 'publicUrl' && URL.canParse(value) && isLoopback(new URL(value).hostname);
  return isLocalSite ? undefined : variable;
}

/** What to say of Promptbook's variables. `sources` are the flags and variables that the options came from. */
export function describePromptbook(env: Environment, sources: string[]): string[] {
  const isSet = (name: string): boolean => !!env[name]?.trim();
  const ofOptions = Object.values(VARIABLES).filter((name): name is string => !!name && isSet(name));
  const ofStorage = STORAGE_VARIABLES.filter(isSet);
  if (ofStorage.length > 0 && isSet('POSTGRES_URL')) ofStorage.push('POSTGRES_URL');

  const used = [
    ...ofOptions.filter((name) => sources.includes(name)),
    ...[PASSWORD_VARIABLE, TOKEN_VARIABLE].filter(isSet),
  ];
  const ignored = [...ofOptions.filter((name) => !used.includes(name)), ...ofStorage];

  return [
    used.length > 0 && `Promptbook's variables in use: ${used.join(', ')}`,
    ignored.length > 0 && `Promptbook's variables ignored: ${ignored.join(', ')}`,
    ofStorage.length > 0 &&
      "Promptbook's database is never opened: its chats and plans stayed behind. Retinue has its own.",
  ].filter((line) => line !== false);
}
