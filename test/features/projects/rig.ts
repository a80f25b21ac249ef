import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { ChangeView } from '../../../src/api.ts';
import { findProgram } from '../../../src/process/find-program.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { type Setup, testServer } from '../../support/server.ts';

export const GIT = { isMet: !!findProgram('git', process.env), remedy: 'git is missing; install it.' };

export function git(cwd: string, ...args: string[]) {
  const settings = ['user.name=Test', 'user.email=test@example.com', 'protocol.file.allow=always'];
  return execFileSync('git', [...settings.flatMap((it) => ['-c', it]), ...args], {
    cwd,
    env: { PATH: process.env.PATH },
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();
}

export function commit(dir: string, files: Record<string, string | Uint8Array>, ...flags: string[]) {
  writeFiles(dir, files);
  git(dir, 'add', '.');
  git(dir, 'commit', '--quiet', '--message', `Change ${Object.keys(files).join(', ')}`, ...flags);
  return git(dir, 'rev-parse', 'HEAD');
}

export function newRepository(files: Record<string, string>, dir = scratch()) {
  git(dir, 'init', '--quiet', '--initial-branch', 'main');
  commit(dir, files);
  return dir;
}

/** Work that commits these files to a new branch. */
export const branch = (name: string, files: Record<string, string | Uint8Array>) => (dir: string) => {
  git(dir, 'switch', '--quiet', '--no-track', '--create', name, 'origin/main');
  commit(dir, files);
};

export function checkoutIn(text: string) {
  return [...text.matchAll(/Your checkout of app is (checkouts\/\w+\/app)/g)].at(-1)?.[1] ?? 'nowhere';
}

type Work = (checkout: string) => unknown;

/** An agent with the project `app`. What a test gives as its work is done in its checkout, while the turn runs. */
export async function withProject({
  options = '',
  app: files = { README: 'one\ntwo\nthree\n' },
  books = {},
  ...setup
}: Setup & { options?: string; app?: Record<string, string>; books?: Record<string, string> } = {}) {
  const outer = scratch({ 'app/README': '' });
  const app = newRepository(files, join(outer, 'app'));
  const dir = join(outer, 'home');
  writeFiles(dir, { 'agents/helper.book': `Helper\nUSE PROJECT ../../app ${options}\n`, ...books });

  const server = await testServer({ dir, ...setup });
  const { api, model } = server;
  const plan = await api.post('agents/helper/plans', { message: 'Work', intervalMs: 365 * 86_400_000 });
  const heard = () => JSON.stringify(model.requests.at(-1)?.body.messages);

  const due: { work?: Work; resolve(checkout: string): void; reject(error: unknown): void }[] = [];
  model.script = async ({ body }) => {
    const checkout = join(server.workspace(), checkoutIn(JSON.stringify(body.messages)));
    const next = due.shift();
    await (async () => next?.work?.(checkout))().then(() => next?.resolve(checkout), next?.reject);
    return 'Done.';
  };

  /** Returns the checkout that the turn had. */
  async function turn(start: () => Promise<string>, work?: Work) {
    const done = new Promise<string>((resolve, reject) => due.push({ work, resolve, reject }));
    const [checkout, ended] = await Promise.all([done, start().then((id) => api.ended(id))]);
    expect(ended).toMatchObject({ state: 'answered', attempts: 1 });
    return checkout;
  }

  const changes = async (query = ''): Promise<ChangeView[]> =>
    (await api.get(`agents/helper/changes${query}`)).items;
  const mainChat = await api.newChat();
  return {
    ...server,
    app,
    heard,
    turn,
    changes,
    mainChat,
    chat: (work?: Work, chatId = mainChat) => turn(() => api.send(chatId, 'Hello'), work),
    wake: (work?: Work) => turn(async () => (await api.post(`plans/${plan.id}/run`)).turnId, work),
    change: async (name: string) => (await changes()).find((it) => it.branch === name) as ChangeView,
    act: (action: string, { id, head }: ChangeView) => api.call('POST', `changes/${id}/${action}`, { head }),
  };
}

export const refusal = (code: string, words = '') => ({
  status: 409,
  body: { error: { code, message: expect.stringContaining(words) } },
});
