#!/usr/bin/env node
import modules from 'node:module';
import { join } from 'node:path';

// From Node 22 on. Beside the code, the cache is as safe as the code is; where it cannot be written, there is none.
(modules as { enableCompileCache?(dir: string): unknown }).enableCompileCache?.(
  join(import.meta.dirname, '.cache'),
);

// Only what is loaded from here on is cached.
await import('./run.ts');
