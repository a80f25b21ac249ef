import type { Core } from '../../core/core.ts';
import { checkEndpoint } from '../../harness/api/check.ts';
import { OFFERS, problemWith, type Setting } from '../../harness/connect/offers.ts';
import type { Config } from '../../server/config.ts';
import { refusal, requireAnswering } from './answering.ts';
import { saveInProject } from './env-edit.ts';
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
  const problem = await checkEndpoint({
    endpoint: requireAnswering(config, values),
    outbound: core.outbound,
  });
  if (problem) throw refusal(`${problem} Nothing was saved.`);

  saveInProject(config.projectDir, values);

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
