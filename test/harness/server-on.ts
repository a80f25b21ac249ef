import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { testBinary } from '../support/needs.ts';
import { bareEnvironment } from '../support/scratch.ts';
import { type Setup, testServer } from '../support/server.ts';
import { startProvider } from './provider/server.ts';
import type { Subject } from './rig.ts';

/** A server that answers through a real harness, whose model is a mock. */
export async function serverOn(subject: Subject, setup: Setup = {}) {
  const model = await startProvider();
  onTestFinished(model.close);

  const { PATH, HOME } = bareEnvironment();
  symlinkSync(testBinary(subject.program).path, join(PATH, subject.program));
  const env = { PATH, HOME, ...subject.environment(model.url, HOME) };
  const server = await testServer({
    harness: subject.name,
    model: subject.model ?? 'default',
    env,
    ...setup,
  });
  return { server, model, api: server.api };
}
