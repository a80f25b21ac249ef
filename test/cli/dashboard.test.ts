import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, onTestFinished, test } from 'vitest';
import { packagePath } from '../../src/base/package.ts';
import { render } from '../../src/cli/dashboard/render.ts';
import { findProgram } from '../../src/process/find-program.ts';
import { Api } from '../support/api.ts';
import { mockModel } from '../support/model.ts';
import { describeWith } from '../support/needs.ts';
import { bareEnvironment, scratch } from '../support/scratch.ts';

const TMUX = findProgram('tmux', process.env);

test('a frame fits any window, and carries no escape of anyone else', () => {
  const text = fc.string({
    unit: fc.constantFrom('a', 'word ', '漢', '👩‍💻', '\n', '\t', '\r', '\x1b[2J', '\x9b'),
    maxLength: 60,
  });
  const link = `http://127.0.0.1:4440/sign-in?token=${'x'.repeat(47)}`;

  const fits = fc.property(
    fc.integer({ min: 1, max: 160 }),
    fc.integer({ min: 1, max: 50 }),
    fc.array(text),
    (columns, rows, texts) => {
      const lines = render(
        {
          url: 'http://127.0.0.1:4440',
          link,
          timeZone: 'UTC',
          isPaused: false,
          facts: texts.slice(0, 3).map((text) => ({ text })),
          agents: texts.map((name) => ({ name, state: 'idle', running: 0, waiting: 1 })),
          wakeUps: texts.slice(0, 3).map((message) => ({ agent: message, dueAt: 0, message })),
          recent: texts.map((text, index) => ({ time: 0, level: index % 2 ? 'info' : 'error', text })),
        },
        { columns, rows, hasColors: false },
      );

      const heights = lines.map((line) => Math.max(Math.ceil(stringWidth(line) / columns), 1));
      expect(heights.reduce((sum, height) => sum + height)).toBe(rows);
      expect(lines.filter((line) => line !== link && stringWidth(line) > columns)).toEqual([]);
      expect(lines.join('')).not.toMatch(/\p{Cc}/u);
    },
  );
  fc.assert(fits, { seed: 6, numRuns: 60 });
});

describeWith('the dashboard in a terminal', { isMet: !!TMUX, remedy: 'tmux is missing; install it.' }, () => {
  async function open(nodeFlags = '') {
    const model = await mockModel(() => new Promise(() => {}));
    const dir = scratch({
      'agents/helper.book': 'Helper\nSCHEDULE every 6 hours\nWater the plants.',
      'crash.cjs': "process.on('SIGUSR2', () => { throw new Error('an uncaught surprise'); });",
    });
    const env = bareEnvironment({ ...model.env, SHELL: '/bin/sh', LANG: 'C.UTF-8' });
    const tmux = (...args: string[]) =>
      execFileSync(TMUX ?? '', ['-S', join(dir, 'tmux'), '-f', '/dev/null', ...args], {
        env,
        encoding: 'utf8',
      });

    const start = `node ${nodeFlags} "$0" start --port 0 --sandbox off --model mock; echo "exit $?"; /bin/stty -a; sleep 600`;
    tmux(
      'new-session',
      '-d',
      '-x',
      '120',
      '-y',
      '40',
      '-c',
      dir,
      'sh',
      '-c',
      start,
      packagePath('dist/cli.js'),
    );
    onTestFinished(() => void tmux('kill-server'));

    const screen = () => tmux('capture-pane', '-p', '-J');
    await expect.poll(screen).toContain('q quit');
    const { url, key, pid } = JSON.parse(readFileSync(join(dir, '.retinue/server.json'), 'utf8'));

    const expectRestored = async (code: number) => {
      await expect.poll(screen).toMatch(new RegExp(`exit ${code}.* icanon.* echo `, 's'));
      expect(tmux('display', '-p', '#{alternate_on} #{cursor_flag}')).toBe('0 1\n');
    };
    return { tmux, screen, expectRestored, pid, api: new Api(url, key) };
  }

  test('follows the news, survives a resize, pauses, and gives the terminal back', async () => {
    const { tmux, screen, expectRestored, api } = await open();
    await expect.poll(screen).toMatch(/Harness: api, mock.*Helper +idle.*Helper: Water the plants/s);

    const chatId = await api.newChat();
    for (const text of ['One', 'Two']) await api.send(chatId, text);
    await expect.poll(screen).toMatch(/1 running, 1 waiting.*Helper +working +1 +1/s);

    tmux('resize-window', '-x', '60', '-y', '24');
    tmux('send-keys', 'p');
    await expect.poll(screen).toMatch(/^Retinue \(paused\).*token=rtn_[\w-]{43}\s.*p resume/s);
    expect((await api.get('server')).isPaused).toBe(true);

    tmux('send-keys', 'q');
    await expectRestored(0);
  });

  test('gives the terminal back after an uncaught error, which stays in view', async () => {
    const { screen, expectRestored, pid } = await open('--require ./crash.cjs');
    process.kill(pid, 'SIGUSR2');
    await expectRestored(1);
    expect(screen()).toContain('an uncaught surprise');
  });
});
