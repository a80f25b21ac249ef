import { chmodSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';

declare module 'vitest' {
  interface ProvidedContext {
    /** For what is slow to make, and so is made once and used by many tests. */
    runDir: string;
  }
}

/** Vitest's global set-up. */
export default function setUpRun(project: TestProject) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'retinue-run-')));
  // PostgreSQL may run as another user.
  chmodSync(dir, 0o711);
  project.provide('runDir', dir);
  return () => rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
}
