import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../base/package.ts';
import { parseModel } from '../../book/model-line.ts';
import { BARE_MODEL } from '../../harness/capabilities.ts';
import type { Config } from '../../server/config.ts';
import type { Teardown } from '../../server/teardown.ts';
import { startScriptedModel } from '../scripted-model.ts';
import { makeApp } from './app.ts';
import { perform } from './script.ts';

/** Starts the scripted model, and returns a configuration that can reach no other. */
export async function setUpDemo(config: Config, teardown: Teardown): Promise<Config> {
  // Over the last run's books, whose buttons may be those of an older script.
  cpSync(packagePath('templates/demo'), join(config.projectDir, 'agents'), { recursive: true });

  const PATH = config.environment().PATH ?? '';
  // The rest of the demo needs no git.
  await makeApp(join(config.projectDir, 'demo-app'), PATH).catch(() =>
    rmSync(join(config.projectDir, 'agents/night-fixer.book')),
  );

  const model = teardown.adopt(await startScriptedModel(perform), (it) => it.close());

  // Built from nothing, so that no key, proxy or address of the user's is in it.
  const environment = { PATH, OPENAI_BASE_URL: model.url };
  return {
    ...config,
    harness: BARE_MODEL,
    model: parseModel('scripted-demo'),
    environment: () => environment,
  };
}
