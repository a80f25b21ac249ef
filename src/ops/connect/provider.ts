import { chmodSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Fault } from '../../base/errors.ts';
import type { Core } from '../../core/core.ts';
import { checkEndpoint } from '../../harness/api/check.ts';
import { endpointOf } from '../../harness/api/endpoint.ts';
import { OFFERS, problemWith, type Setting } from '../../harness/connect/offers.ts';
import type { Config } from '../../server/config.ts';
import { extendGitignore } from '../scaffold.ts';
import { saveVariables } from './env-edit.ts';
import type { ProviderView } from './routes.ts';

type Values = Record<string, string>;

const PROVIDERS = OFFERS.api.ways.filter((way) => 'settings' in way);

export function listProviders(): ProviderView[] {
  return PROVIDERS.map(({ label, settings }) => ({
    label,
    fields: settings
      .filter(({ value }) => value === undefined)
      .map(({ name, isOptional = false, suggestion = null }) => ({ name, isOptional, suggestion })),
  }));
}

/** Nothing is saved unless the provider accepts it. */
export async function connectProvider(
  core: Core,
  config: Config,
  typed: { label: string; values: Values },
): Promise<void> {
  const provider = PROVIDERS.find(({ label }) => label === typed.label);
  if (!provider) throw refusal('There is no such provider. Use a label from GET /api/v1/providers.');

  const values = valuesOf(provider.settings, typed.values, config);
  await check(core, config, values);

  const path = join(config.projectDir, '.env');
  extendGitignore(config.projectDir);
  hideFromOthers(path);
  saveVariables(path, values);

  core.harnesses.doubtAll();
  for (const hold of core.holds.active()) {
    if (hold.kind === 'not-signed-in' && hold.until !== null) await core.holds.lift(hold);
  }
  core.worker.checkHarnesses();
  await core.worker.harnessesChecked();
}

function valuesOf(settings: Setting[], typed: Values, { variables }: Config): Values {
  const values: Values = {};
  for (const setting of settings) {
    const { name } = setting;
    const value = setting.value ?? typed[name] ?? '';
    const problem = setting.value === undefined && problemWith(setting, value);
    if (problem) throw refusal(`${name}: ${problem}`);

    // Else a key from the environment would go to the address typed here, or the reverse.
    if (variables.own[name] && variables.own[name] !== value) {
      throw refusal(
        `${name} is set in the environment that Retinue was started in, which goes before .env. Change it there, and start Retinue again.`,
      );
    }
    values[name] = value;
  }
  return values;
}

/** Asks whichever provider the agents would be answered by, once these are saved. */
async function check({ outbound }: Core, config: Config, values: Values): Promise<void> {
  const endpoint = endpointOf({ ...config.environment(), ...values }, null);
  if ('kind' in endpoint) throw refusal(endpoint.message);

  if (!(`${endpoint.vendor}_API_KEY` in values)) {
    throw refusal(
      `The settings that begin with ${endpoint.vendor}_ go before this key. Give a key for that provider, or take them out of .env.`,
    );
  }

  const problem = await checkEndpoint({ endpoint, outbound });
  if (problem) throw refusal(`${problem} Nothing was saved.`);
}

function hideFromOthers(path: string): void {
  const file = statSync(path, { throwIfNoEntry: false });
  if (file?.isFile() && file.mode & 0o007) chmodSync(path, file.mode & 0o700);
}

function refusal(message: string): Fault {
  return new Fault('invalid', 'not_connected', message);
}
