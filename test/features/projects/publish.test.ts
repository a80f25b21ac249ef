import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MINUTE_MS } from '../../../src/base/clock.ts';
import { forgeOf } from '../../../src/features/projects/changes/forge.ts';
import { ManualClock } from '../../support/clock.ts';
import { describeWith } from '../../support/needs.ts';
import { mockForge, TOKEN } from './forge.ts';
import { branch, commit, GIT, git, refusal, withProject } from './rig.ts';

describeWith('Publishing', GIT, () => {
  test.each(['GitHub', 'Gitea'] as const)(
    'opens a pull request on %s, and updates it after an amend',
    async (kind) => {
      const forge = await mockForge(kind);
      const { app, chat, change, act, heard, logs } = await withProject({ env: forge.env });
      await chat(branch('fix', { 'a.txt': 'first' }));
      expect(await act('publish', await change('fix'))).toMatchObject(refusal('unknown_forge', 'origin'));

      forge.adopt(app);
      for (const text of ['second', 'third']) {
        await chat((dir) => commit(dir, { 'a.txt': text }, '--amend'));
        await act('publish', await change('fix'));
        await expect.poll(() => change('fix')).toMatchObject({ state: 'published' });
        expect(git(forge.bare, 'show', 'fix:a.txt')).toBe(text);
      }

      expect(forge.pulls).toMatchObject([
        { title: 'Change a.txt', head: { ref: 'fix' }, base: { ref: 'main' } },
      ]);
      expect((await change('fix')).publication).toEqual({
        state: 'sent',
        url: forge.pulls[0]?.html_url,
        error: null,
      });
      expect(heard() + JSON.stringify(logs)).not.toContain(TOKEN);
    },
  );

  test("a project that is a URL is taken and merged there, with the user's own credentials", async () => {
    const forge = await mockForge('Gitea');
    const address = `${forge.url.replace('//', `//dana:${TOKEN}@`)}/dana/app.git`;
    const books = { 'agents/helper.book': `Helper\nUSE PROJECT ${address}\n` };
    const { app, chat, change, act } = await withProject({ books });
    forge.adopt(app);
    const dir = await chat(branch('fix', { 'a.txt': '' }));
    const copy = join(dir, git(dir, 'remote', 'get-url', 'origin'));
    expect(git(dir, 'config', '--list') + git(copy, 'config', '--list')).not.toContain(TOKEN);

    const fix = await change('fix');
    await act('take', fix);
    await act('merge', fix);
    expect(git(forge.bare, 'rev-parse', 'main', 'fix')).toBe(`${fix.head}\n${fix.head}`);
  });

  test('outlasts an outage and a restart, and sends the commit that was reviewed', async () => {
    const [forge, clock] = [await mockForge('Gitea'), new ManualClock()];
    const { app, chat, change, act, restart } = await withProject({ env: forge.env, clock });
    forge.adopt(app);
    forge.isDown = true;
    await chat(branch('fix', { 'a.txt': 'reviewed' }));
    const reviewed = await change('fix');
    await act('publish', reviewed);
    await expect
      .poll(() => change('fix'))
      .toMatchObject({ publication: { error: expect.stringContaining('503') } });

    await chat((dir) => commit(dir, { 'a.txt': 'later' }));
    forge.isDown = false;
    clock.advance(MINUTE_MS);
    await restart();
    await expect.poll(() => change('fix')).toMatchObject({ state: 'open', publication: { state: 'sent' } });
    expect(git(forge.bare, 'rev-parse', 'fix')).toBe(reviewed.head);
  });

  test("publish=auto opens one for a night's work, but not for a chat's, and moves no branch that was there", async () => {
    const forge = await mockForge('GitHub');
    const { app, chat, wake, change } = await withProject({ env: forge.env, options: 'publish=auto' });
    forge.adopt(app);
    git(forge.bare, 'branch', 'release');
    const before = git(forge.bare, 'rev-parse', 'main', 'release');

    await chat(branch('chat', { 'a.txt': '' }));
    await wake((dir) => {
      commit(dir, { 'b.txt': '' });
      branch('release', { 'c.txt': '' })(dir);
    });
    await expect
      .poll(() => forge.pulls.map(({ head }) => head.ref.slice(0, -8)).sort())
      .toEqual(['main-', 'release-']);
    expect([git(forge.bare, 'rev-parse', 'main', 'release'), (await change('chat')).publication]).toEqual([
      before,
      null,
    ]);
  });

  test("says so if the token is refused, or if the user's unpushed commits would go along", async () => {
    const forge = await mockForge('Gitea');
    const books = { '.env': 'GITEA_TOKEN=wrong-token\n' };
    const { app, chat, change, act, write, restart } = await withProject({
      env: { GITEA_URL: forge.url },
      books,
    });
    forge.adopt(app);
    commit(app, { 'private.txt': 'not pushed' });
    await chat(branch('fix', { 'a.txt': '' }));
    const fails = async (words: string) => {
      await act('publish', await change('fix'));
      const publication = { state: 'failed', error: expect.stringContaining(words) };
      await expect.poll(() => change('fix')).toMatchObject({ state: 'open', publication });
    };

    await fails('refused the token in GITEA_TOKEN');
    await write({ '.env': `GITEA_TOKEN=${TOKEN}\n` });
    await restart();
    await fails('Push main first');
    git(app, 'reset', '--quiet', '--hard', 'HEAD~');
    await chat();
    await fails('Push its branch first');
    expect(git(forge.bare, 'branch')).toBe('* main');
  });

  test('takes along no unpushed commits of another branch, also after a revision of what was taken', async () => {
    const forge = await mockForge('Gitea');
    const { app, chat, change, act } = await withProject({ env: forge.env });
    forge.adopt(app);
    await chat();
    git(app, 'switch', '--quiet', '--create', 'wip');
    const wip = commit(app, { 'private.txt': 'not pushed' });

    await chat((dir) => {
      git(dir, 'switch', '--quiet', '--no-track', '--create', 'fix', 'origin/wip');
      commit(dir, { 'a.txt': '' });
    });
    await act('take', await change('fix'));
    await chat((dir) => commit(dir, { 'b.txt': '' }));
    await act('publish', await change('fix'));
    const publication = { state: 'failed', error: expect.stringContaining(wip.slice(0, 10)) };
    await expect.poll(() => change('fix')).toMatchObject({ publication });
    expect(git(forge.bare, 'branch')).toBe('* main');

    git(app, 'push', '--quiet', forge.bare, 'wip');
    await act('publish', await change('fix'));
    await expect.poll(() => change('fix')).toMatchObject({ state: 'published' });
  });
});

test('a token goes only to the server that it is for', () => {
  const env = { GH_TOKEN: 'a', GITEA_TOKEN: 'b', GITEA_URL: 'https://example.com/git/' };
  expect(forgeOf('git@github.com:dana/app.git', env)).toMatchObject({
    token: 'a',
    gitUrl: 'https://github.com/dana/app.git',
    pullsUrl: 'https://api.github.com/repos/dana/app/pulls',
  });
  expect(forgeOf('ssh://git@example.com:2222/dana/app', env)).toMatchObject({
    token: 'b',
    pullsUrl: 'https://example.com/git/api/v1/repos/dana/app/pulls',
  });
  for (const address of [
    'https://example.org/dana/app',
    'https://example.com:8443/dana/app',
    '/srv/dana/app',
  ]) {
    expect(() => forgeOf(address, env)).toThrow('known forge');
  }
  expect(() => forgeOf('https://github.com/dana/app', {})).toThrow('Set GITHUB_TOKEN');
});
