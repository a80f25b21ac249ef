import { join } from 'node:path';
import type { Core } from '../core/core.ts';
import type { ScratchOptions } from '../features/feature.ts';
import type { Config } from './config.ts';

/** What makes a kernel a scratch one. See `StartScratch`. */
export interface Scratch extends ScratchOptions {
  origin: Core;
}

export function scratchConfig(
  { config, harnesses, settings }: Core & { config: Config },
  dataDir: string,
): Config {
  const found = harnesses.default;
  return {
    ...config,
    role: 'worker',
    dataDir,
    database: join(dataDir, 'retinue.sqlite'),
    host: '127.0.0.1',
    port: 0,
    publicUrl: undefined,
    adminKey: undefined,
    maxAttempts: settings.current.maxAttempts,
    // So that it need not search for a default again, and cannot find another.
    harness: found ? { ...found, model: found.model.name } : null,
  };
}
