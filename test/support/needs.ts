import { existsSync } from 'node:fs';
import { describe, test } from 'vitest';
import { packagePath } from '../../src/base/package.ts';

/** A suite that needs more than Node. Without it the suite skips and says why, except in `.ci/run`. */
export function describeWith(name: string, need: { isMet: boolean; remedy: string }, body: () => void) {
  if (need.isMet) return void describe(name, body);

  test(name, ({ skip }) => {
    if (process.env.RETINUE_TEST_NO_SKIP) throw new Error(`Nothing may skip here: ${need.remedy}`);
    console.warn(`Skipped "${name}": ${need.remedy}`);
    skip(need.remedy);
  });
}

/** Our own pinned copy of a harness's program. */
export function testBinary(program: string) {
  const path = packagePath('test/binaries/node_modules/.bin', program);
  return {
    path,
    isMet: existsSync(path),
    remedy: `${program} is missing; run "node test/binaries/install.mjs".`,
  };
}
