import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { packagePath } from '../../src/base/package.ts';
import { callTool, mockModel } from '../support/model.ts';
import { describeWith } from '../support/needs.ts';
import { bareEnvironment, scratch } from '../support/scratch.ts';

const TERMINAL = {
  isMet: process.platform === 'linux' && existsSync('/usr/bin/script'),
  remedy: "util-linux's script, which gives a program a terminal, is missing.",
};

describeWith('a chat at a terminal', TERMINAL, () => {
  test('asks whether a stopped turn may go on, each time, and cancels it on no', async () => {
    const model = await mockModel(() => callTool('read_file', { path: 'notes.txt' }));
    const chat = spawn('/usr/bin/script', ['-qec', '"$NODE" "$CLI" chat helper Go.', '/dev/null'], {
      cwd: scratch({ 'agents/helper.book': 'Helper\nHARNESS api\nBUDGET 1 token per turn' }),
      env: bareEnvironment({ ...model.env, NODE: process.execPath, CLI: packagePath('dist/cli.js') }),
    });
    onTestFinished(() => void chat.kill('SIGKILL'));

    let screen = '';
    chat.stdout.setEncoding('utf8').on('data', (text) => {
      screen += text;
    });

    for (const [earlier, answer] of ['y', 'n'].entries()) {
      await expect.poll(() => screen.match(/Let it go on\?/g)).toHaveLength(earlier + 1);
      expect(model.requests).toHaveLength(earlier + 1);
      chat.stdin.write(`${answer}\r`);
    }

    expect(await once(chat, 'close')).toEqual([1, null]);
    expect(screen).toMatch(/per turn is spent.*Let it go on\?.*Stopped\./s);
  });
});
