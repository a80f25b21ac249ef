import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { packagePath } from '../../src/base/package.ts';
import { Api } from './api.ts';
import { bareEnvironment } from './scratch.ts';

interface Where {
  dir: string;
  env?: Record<string, string>;
}

/** Starts the built `retinue` as a real process, with a bare environment. It is ended after the test. */
export function spawnCli(args: string[], { dir, env }: Where) {
  const child = spawn(process.execPath, [packagePath('dist/cli.js'), ...args], {
    cwd: dir,
    env: bareEnvironment(env),
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }

  const ended = once(child, 'close').then(([code]) => ({ code: code as number | null, ...output }));
  const kill = (signal: NodeJS.Signals = 'SIGTERM') => {
    child.kill(signal);
    return ended;
  };
  onTestFinished(async () => void (await kill('SIGKILL')));
  return { child, output, ended, kill };
}

export function runCli(args: string[], { input = '', ...where }: Where & { input?: string }) {
  const { child, ended } = spawnCli(args, where);
  child.stdin.on('error', () => {}).end(input);
  return ended;
}

/** `retinue start` as a real process, for tests that signal it. */
export async function spawnServer(where: Where, flags: string[] = []) {
  const server = spawnCli(['start', '--port', '0', '--sandbox', 'off', ...flags], where);
  await expect.poll(() => server.output.stdout + server.output.stderr).toContain('Retinue is listening on');

  const { url, key } = JSON.parse(readFileSync(join(where.dir, '.retinue/server.json'), 'utf8'));
  return { ...server, api: new Api(url, key) };
}
