import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Launch } from '../../process/child.ts';
import { allowedEnvironment, type Environment } from '../../process/environment.ts';
import { CLAUDE, dedicatedLogin } from '../claude/sign-in.ts';
import { LOGIN_FILE } from '../codex/app-server.ts';
import { CODEX, dedicatedLoginDir } from '../codex/sign-in.ts';
import type { Host } from '../contract.ts';
import { locate } from '../native.ts';

/** Runs a vendor's own sign-in, so that it keeps the login in Retinue's folder and leaves the user's alone. */
export type Login = (
  host: Host,
  dialogue: { handOver(launch: Launch): Promise<boolean> },
) => Promise<boolean>;

/** What it takes to draw on the terminal and to open a browser. */
const DESKTOP = [
  'TERM',
  'COLORTERM',
  'BROWSER',
  'DISPLAY',
  'WAYLAND_DISPLAY',
  'XAUTHORITY',
  'DBUS_SESSION_BUS_ADDRESS',
];
const PRIVATE = { recursive: true, mode: 0o700 };

function environmentOf(host: Host, own: Environment): Environment {
  return { ...allowedEnvironment(host.environment(), DESKTOP), ...own };
}

export const claudeLogin: Login = (host, dialogue) => {
  const { loginDir, env } = dedicatedLogin(host.loginsDir);
  mkdirSync(loginDir, PRIVATE);

  const launch = {
    command: locate(host, CLAUDE),
    args: ['auth', 'login'],
    cwd: '/',
    env: environmentOf(host, env),
  };
  return dialogue.handOver(launch);
};

export function codexLogin(flags: string[]): Login {
  return async (host, dialogue) => {
    const loginDir = dedicatedLoginDir(host.loginsDir);
    mkdirSync(loginDir, PRIVATE);

    // In a new home, it finds no configuration that an agent wrote, and a failure leaves the old login whole.
    const home = mkdtempSync(`${loginDir}.new-`);
    try {
      const env = environmentOf(host, { CODEX_HOME: home });
      const isDone = await dialogue.handOver({
        command: locate(host, CODEX),
        args: ['login', ...flags],
        cwd: '/',
        env,
      });
      if (!isDone || !existsSync(join(home, LOGIN_FILE))) return false;

      renameSync(join(home, LOGIN_FILE), join(loginDir, LOGIN_FILE));
      return true;
    } finally {
      rmSync(home, { recursive: true, force: true });
    }
  };
}
