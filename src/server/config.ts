import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Fault, messageOf } from '../base/errors.ts';
import { Redactor } from '../base/redactor.ts';
import type { HarnessChoice, ModelChoice } from '../book/definition.ts';
import { parseHarness } from '../book/harness-line.ts';
import { parseModel } from '../book/model-line.ts';
import type { NodeConfig, Role } from '../core/core.ts';
import { isPostgresUrl } from '../db/open.ts';
import { promptbookVariableOf } from '../features/promptbook/variables.ts';
import type { Environment } from '../process/environment.ts';
import { Variables } from './env-file.ts';
import { OPTIONS, type Option, type ServerOptions, variableOf } from './options.ts';
import { dataDirOf, demoDirOf } from './paths.ts';

type Name = keyof ServerOptions;
type Defaulted =
  'port' | 'host' | 'leaseSeconds' | 'database' | 'sandbox' | 'allowCredits' | 'ui' | 'verbose' | 'demo';
type Parsed = 'harness' | 'model' | 'trustProxy';

export interface Config
  extends Omit<ServerOptions, Defaulted | Parsed>,
    Required<Pick<ServerOptions, Defaulted>>,
    NodeConfig {
  harness: HarnessChoice | null;
  model: ModelChoice | null;
  trustProxy: string[];
  adminKey: string | undefined;

  /** Where the values of `environment` came from. */
  variables: Variables;
  /** Knows every secret that `environment` has given out. */
  redactor: Redactor;
}

interface Sources {
  dir: string;
  /** Typed as flags, or given by a program. */
  options: Partial<Record<Name, unknown>>;
  env: Environment;
  role?: Role;
}

/**
 * The order is flag, environment, `.env`, Promptbook's variable, default. Stored limits come in between the last
 * two, in `Settings`.
 */
export function resolveConfig({ dir, options: given, env, role = 'server' }: Sources): Config {
  const home = resolve(dir);
  if (!statSync(home, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Fault(
      'invalid',
      'no_project_folder',
      `${home} is not a folder. Create it with "retinue init --dir", or correct --dir.`,
    );
  }

  const variables = new Variables(join(home, '.env'), { ...env });
  refuseIncomplete(variables, given);
  const [options, sources] = readOptions(given, variables);
  const redactor = new Redactor();
  redactor.study({ DATABASE_URL: options.database });

  const demo = options.demo ?? false;
  const projectDir = demo ? demoDirOf(home) : home;
  const dataDir = dataDirOf(projectDir);
  const database = (demo ? undefined : options.database) ?? join(dataDir, 'retinue.sqlite');

  return {
    port: 4440,
    host: '127.0.0.1',
    leaseSeconds: 30,
    sandbox: 'auto',
    processNamespace: true,
    allowCredits: false,
    ui: true,
    verbose: false,
    ...options,
    demo,
    role,
    projectDir,
    dataDir,
    database: locateDatabase(home, database),
    harness: options.harness
      ? parseOption(sources.harness, () => parseHarness(options.harness ?? '', '.'))
      : null,
    model:
      options.model && options.model !== 'default'
        ? parseOption(sources.model, () => parseModel(options.model ?? ''))
        : null,
    trustProxy: options.trustProxy?.split(/[\s,]+/).filter(Boolean) ?? [],
    adminKey: variables.current().RETINUE_ADMIN_KEY?.trim(),
    sources: Object.values(sources),
    environment: () => redactor.study(variables.current()),
    variables,
    redactor,
  };
}

/** Falling back to a default would mean another database, say, or another port. */
function refuseIncomplete(variables: Variables, given: Sources['options']): void {
  for (const [name, option] of Object.entries(OPTIONS) as [Name, Option<unknown>][]) {
    const variable = variableOf(option);
    const { isIncomplete, problem } = variables.lineOf(variable) ?? {};
    if (isIncomplete && problem && given[name] === undefined && !variables.own[variable]) {
      throw new Fault('invalid', 'invalid_option', problem);
    }
  }
}

/** Returns the values, and the flag or variable that each came from. */
function readOptions(
  given: Sources['options'],
  variables: Variables,
): [ServerOptions, Partial<Record<Name, string>>] {
  const env = variables.current();
  const options: Record<string, unknown> = {};
  const sources: Partial<Record<Name, string>> = {};

  for (const [name, option] of Object.entries(OPTIONS) as [Name, Option<unknown>][]) {
    const ours = variableOf(option);
    const variable = env[ours] === undefined ? promptbookVariableOf(name, env) : ours;

    if (given[name] !== undefined) {
      const flag = option.flag.replace(/ .*/, '');
      options[name] = readOption(option, given[name], flag);
      sources[name] = flag;
    } else if (variable) {
      const value = readOption(
        option,
        env[variable]?.trim(),
        variables.own[variable] ? variable : `${variable} in .env`,
      );
      options[name] = option.flag.startsWith('--no-') ? !value : value;
      sources[name] = variable;
    }
  }
  return [options, sources];
}

function readOption({ schema, expected }: Option<unknown>, value: unknown, source: string): unknown {
  try {
    return schema.parse(value);
  } catch {
    throw new Fault(
      'invalid',
      'invalid_option',
      `${source} must be ${expected}, not ${JSON.stringify(value)}.`,
    );
  }
}

function parseOption<Value>(source: string | undefined, parse: () => Value): Value {
  try {
    return parse();
  } catch (error) {
    throw new Fault('invalid', 'invalid_option', `${source}: ${messageOf(error)}`);
  }
}

function locateDatabase(projectDir: string, location: string): string {
  if (isPostgresUrl(location)) return location;

  const scheme = location.match(/^(\w{2,}):\/\//)?.[1];
  if (!scheme) return resolve(projectDir, location);
  throw new Fault(
    'invalid',
    'invalid_option',
    `--database must be a file or a postgres:// URL, not a ${scheme}:// one.`,
  );
}
