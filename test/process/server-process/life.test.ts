import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { packagePath } from '../../../src/base/package.ts';
import { ServerProcess } from '../../../src/index.ts';
import type { Launch } from '../../../src/process/child.ts';
import { Supervisor } from '../../../src/process/supervisor.ts';
import { freePort } from '../../support/port.ts';
import { scratch } from '../../support/scratch.ts';
import { ask, entryOf, failureOf, HANG, launchOf, SERVE, serverOf } from './servers.ts';

async function pidIn(dir: string) {
  const read = () => (existsSync(join(dir, 'pid')) ? Number(readFileSync(join(dir, 'pid'), 'utf8')) : 0);
  await expect.poll(read).toBeGreaterThan(0);
  return read();
}

function stranger(port: number) {
  const server = createServer((_, response) => response.end('{"pid":"stranger"}')).listen(port, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  return server;
}

describe('starting and stopping', () => {
  test('concurrent starts share one process, a restart replaces it, and stops may repeat', async () => {
    const launch = vi.fn(launchOf(SERVE));
    const server = serverOf(SERVE, { launch });
    expect([server.running, server.url]).toEqual([false, undefined]);

    const [url, again] = await Promise.all([server.start(), server.start()]);
    expect([again, await server.start(), server.url, server.running]).toEqual([url, url, url, true]);
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    expect(launch).toHaveBeenCalledOnce();

    const first = await ask(url);
    await Promise.all([server.restart(), server.restart()]);
    const last = await ask(server.url);
    expect(entryOf(first.pid)).toBeUndefined();

    await Promise.all([server.stop(), server.stop(), server[Symbol.asyncDispose]()]);
    expect([entryOf(last.pid), server.running, server.url]).toEqual([undefined, false, undefined]);
  });

  test('a stop cancels a start and reaps its child, and a start behind that stop still runs', async () => {
    const dir = scratch();
    const server = serverOf(`if (require('fs').existsSync('pid')) { ${SERVE} } else { ${HANG} }`, { dir });
    const cancelled = failureOf(server.start());
    const pid = await pidIn(dir);

    await Promise.all([server.stop(), server.start()]);
    expect(await cancelled).toMatchObject({ code: 'start_cancelled' });
    expect([entryOf(pid), server.running]).toEqual([undefined, true]);
  });

  test('an abort cancels a start, stops a running server, and refuses later starts', async () => {
    const controller = new AbortController();
    const dir = scratch();
    const running = serverOf(SERVE, { signal: controller.signal });
    const starting = failureOf(serverOf(HANG, { dir, signal: controller.signal }).start());
    const [{ pid }, hanging] = await Promise.all([running.start().then(ask), pidIn(dir)]);

    controller.abort(new Error('Enough'));
    expect((await starting).message).toBe('Enough');
    expect(entryOf(hanging)).toBeUndefined();
    await expect.poll(() => entryOf(pid)).toBeUndefined();
    await expect(running.start()).rejects.toThrow('Enough');
  });

  test('a crash is reported with the log, and the next start recovers', async () => {
    const onCrash = vi.fn();
    const server = serverOf(`console.log('last words'); ${SERVE}`, { onCrash });
    process.kill((await ask(await server.start())).pid, 'SIGKILL');

    await expect.poll(() => onCrash.mock.lastCall?.[0].message).toMatch(/ended by SIGKILL.*last words/s);
    expect(server.running).toBe(false);
    await ask(await server.start());
    await server.stop();
    expect(onCrash).toHaveBeenCalledOnce();
  });

  test('the child leads its own group, and a stop ends a tree that left it and ignores SIGTERM', async () => {
    const stubborn = "process.on('SIGTERM', () => {}); console.log('deaf'); setInterval(() => {}, 1000)";
    const server = serverOf(`
      const child = require('child_process').spawn(process.execPath, ['-e', ${JSON.stringify(stubborn)}], { detached: true });
      globalThis.helper = child.pid;
      child.stdout.once('data', () => { ${SERVE} });`);
    const { pid, helper } = await ask(await server.start());
    expect(entryOf(pid)?.groupId).toBe(pid);

    await server.stop();
    expect([entryOf(pid), entryOf(helper)]).toEqual([undefined, undefined]);
  });

  test('a stop names the processes that it could not end', async () => {
    // Only another user's process resists SIGKILL, so the supervisor's report stands in for one.
    const supervisor = new (class extends Supervisor {
      override spawn(launch: Launch) {
        const child = super.spawn(launch);
        const stop = child.stop.bind(child);
        return Object.assign(child, { stop: async () => [...(await stop()), 4242] });
      }
    })();
    const server = new ServerProcess({ launch: launchOf(SERVE) }, { supervisor });
    const { cwd } = await ask(await server.start());

    await expect(server.stop()).rejects.toThrow('could not be ended: 4242');
    expect(existsSync(cwd)).toBe(false);
    await supervisor.stop();
  });

  test('used from the built package, its server is gone after kill -9 of the program', async () => {
    const program = `
      const { ServerProcess } = await import(${JSON.stringify(pathToFileURL(packagePath('dist/index.js')))});
      const launch = ({ host, port }) => ({ command: process.execPath, args: ['-e', ${JSON.stringify(SERVE)}, host, String(port)] });
      console.log(await new ServerProcess({ launch, dir: '.' }).start());`;
    const owner = spawn(process.execPath, ['--input-type=module', '-e', program], {
      cwd: scratch(),
      env: {},
    });
    onTestFinished(() => void owner.kill('SIGKILL'));
    const { pid } = await ask(String(await once(owner.stdout, 'data')).trim());

    owner.kill('SIGKILL');
    await expect.poll(() => entryOf(pid)).toBeUndefined();
  });
});

describe('its port', () => {
  test('is the one asked for, unless that is busy', async () => {
    const port = await freePort();
    const other = stranger(port);
    await once(other, 'listening');
    expect(await serverOf(SERVE, { port }).start()).not.toBe(`http://127.0.0.1:${port}`);

    await once(other.close(), 'close');
    expect(await serverOf(SERVE, { port }).start()).toBe(`http://127.0.0.1:${port}`);
  });

  test.for([
    ['exits', SERVE],
    ['lives on', HANG],
  ])('is given up to a healthy stranger who takes it meanwhile, if the child %s', async ([, first = '']) => {
    const ports: number[] = [];
    const server = serverOf(SERVE, {
      launch(place) {
        if (ports.push(place.port) > 1) return launchOf(SERVE)(place);
        stranger(place.port);
        return launchOf(first)(place);
      },
    });

    expect((await ask(await server.start())).pid).toBeTypeOf('number');
    expect(new Set(ports).size).toBe(2);
  });
});

describe('a failed start', () => {
  test('gives the exit code, the last marked line and the last 3,000 characters', async () => {
    const server = serverOf(`
      console.error('RETINUE_STARTUP_ERROR: first');
      console.error('\\x1b[31m[log] RETINUE_STARTUP_ERROR: the real cause\\x1b[0m');
      console.error('x'.repeat(200_000) + 'end');
      process.exitCode = 7;`);

    expect((await failureOf(server.start())).message).toBe(
      `The server exited with code 7 before it was ready.\n\nthe real cause\n\nThe end of its log:\n${'x'.repeat(2997)}end`,
    );
  });

  test('names a program that is missing', async () => {
    const server = serverOf('', { launch: () => ({ command: '/no/such/program' }) });
    await expect(server.start()).rejects.toThrow(/could not be started.*\/no\/such\/program/);
  });

  test('reports the same for a failed readiness check, and reaps the child', async () => {
    let pid = 0;
    const server = serverOf(`console.log('RETINUE_STARTUP_ERROR: no model'); ${SERVE}`, {
      async checkReady(url) {
        ({ pid } = await ask(url));
        throw new Error('status 500');
      },
    });

    await expect(server.start()).rejects.toThrow(/check: status 500\n\nno model\n\nThe end of its log/);
    expect([entryOf(pid), server.running]).toEqual([undefined, false]);
  });

  test('names the last status or error when time runs out', async () => {
    vi.useFakeTimers({
      toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'performance'],
    });
    onTestFinished(() => void vi.useRealTimers());
    let answers = 0;
    const isHealthy = () => {
      if (++answers === 2) vi.advanceTimersByTime(60_000);
      return false;
    };
    const unwell = serverOf(SERVE, { env: { STATUS: '503' }, isHealthy });
    await expect(unwell.start()).rejects.toThrow('not ready after 60 s: GET /ok answered 503.');

    vi.useRealTimers();
    await expect(serverOf(HANG, { timeoutMs: 50 }).start()).rejects.toThrow(/nothing listens on port \d+/);
  });
});
