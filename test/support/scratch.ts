import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { barePath } from './bare-path.ts';

/** A folder with the given files, removed after the test. A file that starts with `#!` is executable. */
export function scratch(files: Record<string, string | Uint8Array> = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'retinue-test-')));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  writeFiles(dir, files);
  return dir;
}

export function writeFiles(dir: string, files: Record<string, string | Uint8Array>) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(dir, name);
    const isProgram = typeof content === 'string' && content.startsWith('#!');
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode: isProgram ? 0o755 : 0o644 });
  }
}

/** An environment with a scratch HOME, in which no harness, login or key of this machine can be found. */
export function bareEnvironment(extra: Record<string, string> = {}) {
  const home = scratch();
  return { HOME: home, PATH: barePath(home), ...extra };
}
