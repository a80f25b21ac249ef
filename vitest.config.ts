import { defineConfig } from 'vitest/config';
import { Sequencer } from './test/support/sequencer.ts';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['**/node_modules/**'],
    globalSetup: 'test/support/run.ts',
    // Generous, because a time-out only ends a hung test: no test asserts speed.
    testTimeout: 90_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 20 } },
    // One more than CI has cores, since tests also wait: for the disk, a child's timer or a poll.
    maxWorkers: 3,
    sequence: { sequencer: Sequencer },
    // No test replaces a module, so files may share them. Loading the source for each would take a second.
    isolate: false,
  },
});
