// npx tsx test/compatibility/record.ts
// Writes test/fixtures/release-X.Y for the version in package.json. Once that is released, its folder never changes.
import { execFileSync } from 'node:child_process';
import { startVitest } from 'vitest/node';
import { packagePath } from '../../src/base/package.ts';

execFileSync(process.execPath, [packagePath('scripts/build.mjs'), 'server'], { stdio: 'inherit' });

// The recorder uses the tests' own server and mock model, which need Vitest around them.
await startVitest('test', [], {
  root: packagePath(),
  include: ['test/compatibility/recorder.ts'],
  watch: false,
});
