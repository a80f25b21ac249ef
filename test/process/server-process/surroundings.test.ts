import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { scratch } from '../../support/scratch.ts';
import { ask, SERVE, serverOf } from './servers.ts';

function stubEnv(values: Record<string, string | undefined>) {
  for (const [name, value] of Object.entries(values)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

describe('its folder', () => {
  test('is scaffolded once, again after a purge, and removed because it is owned', async () => {
    const write = vi.fn((dir: string) => writeFileSync(join(dir, 'config.json'), '{}'));
    const server = serverOf(SERVE, { scaffold: { file: 'config.json', write } });
    await server.start();
    rmSync((await ask(await server.restart())).cwd, { recursive: true });
    expect(write).toHaveBeenCalledOnce();

    const { cwd } = await ask(await server.restart());
    expect(existsSync(join(cwd, 'config.json'))).toBe(true);
    await server.stop();
    expect(existsSync(cwd)).toBe(false);
  });

  test.for([true, false])('that was given is removed only if owned: %s', async (ownsDir) => {
    const dir = scratch();
    const server = serverOf(SERVE, { dir, ownsDir });
    await server.start();
    await server.stop();
    expect(existsSync(dir)).toBe(!ownsDir);
  });

  test('is listed when a scaffold throws or writes no configuration', async () => {
    const dir = scratch({ 'notes.txt': '' });
    const start = (write: () => unknown) =>
      serverOf(SERVE, { dir, scaffold: { file: 'a.json', write } }).start();

    await expect(start(() => {})).rejects.toThrow(`wrote no a.json. ${dir} holds: notes.txt.`);
    await expect(start(() => Promise.reject(new Error('full')))).rejects.toThrow(
      /failed \(full\).*notes\.txt/,
    );
  });

  test('has a log that outlasts it only in debug mode, which prints the path', async () => {
    const temporary = scratch();
    stubEnv({ TMPDIR: temporary });
    const print = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
    onTestFinished(() => print.mockRestore());

    for (const debug of [false, true]) {
      const server = serverOf(`console.log('hello'); ${SERVE}`, { debug });
      await server.start();
      await server.stop();
    }
    const path = String(print.mock.lastCall?.[0]).replace('The server logs to ', '').trim();
    expect(readFileSync(path, 'utf8')).toBe('hello\n');

    rmSync(dirname(path), { recursive: true });
    expect(readdirSync(temporary)).toEqual([]);
  });
});

describe('its variables', () => {
  const DROPPED = [
    'NODE_OPTIONS',
    'LD_PRELOAD',
    'DYLD_LIBRARY_PATH',
    'PYTHONPATH',
    'PYTHONHOME',
    'GIT_ASKPASS',
  ];

  test('are inherited, less those that change how a program starts', async () => {
    stubEnv({ ...Object.fromEntries(DROPPED.map((name) => [name, '/real'])), KEPT: 'yes' });
    const { env } = await ask(await serverOf().start());

    expect(DROPPED.filter((name) => name in env)).toEqual([]);
    expect(env).toMatchObject({ KEPT: 'yes', RETINUE_PYTHONPATH: '/real' });
  });

  test('are only those given, and nothing can pose as the real PYTHONPATH', async () => {
    stubEnv({ PYTHONPATH: undefined, KEPT: 'yes' });
    const server = serverOf(SERVE, { env: { ONLY: 'this', RETINUE_PYTHONPATH: '/posing' } });
    server.stageEnv({ RETINUE_PYTHONPATH: '/posing' });

    expect(Object.keys((await ask(await server.start())).env).sort()).toEqual(['ONLY', 'RETINUE_RUN']);
  });

  test('take staged overrides over persistent ones, keep them on success and roll them back on failure', async () => {
    const server = serverOf(`if (process.env.FAIL) process.exit(1); ${SERVE}`, {
      env: {},
      envPrefix: 'APP_',
    });
    expect(() => server.persistEnv({ APP_LOST: '1', PATH: '/' })).toThrow('does not begin with "APP_"');

    server.stageEnv({ APP_MODEL: 'staged' });
    server.persistEnv({ APP_MODEL: 'persistent', APP_NAME: 'kept' });
    await server.start();

    server.stageEnv({ APP_MODEL: 'bad', FAIL: '1' });
    await expect(server.restart()).rejects.toThrow('exited with code 1');
    const { RETINUE_RUN: _, ...env } = (await ask(await server.restart())).env;
    expect(env).toEqual({ APP_MODEL: 'staged', APP_NAME: 'kept' });
  });
});
