import { execSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { ChangeView } from '../../../src/features/projects/changes/views.ts';
import { runCli } from '../../support/cli.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { callTool } from '../../support/model.ts';
import { describeWith } from '../../support/needs.ts';
import { addPerson } from '../../support/people.ts';
import { writeFiles } from '../../support/scratch.ts';
import { branch, checkoutIn, commit, GIT, git, refusal, withProject } from './rig.ts';

const lines = (count: number) => 'line\n'.repeat(count);

describeOnBoth('A change', (newDatabase) => {
  test("goes from a night's report through comments, a rebase and an amend to a merge", async () => {
    const { app, api, wake, turn, heard, change, changes, act } = await withProject({
      database: await newDatabase(),
    });
    const nights = await wake(branch('night/a', { README: 'one\n2\nthree\n' }));
    const first = await change('night/a');
    expect(first).toMatchObject({ conflicts: [], commits: [{ author: 'Test', subject: 'Change README' }] });
    expect((await api.turn(first.turnId ?? '')).replyChatId).toBe(first.chatId);
    expect((await act('take', first)).body).toMatchObject({ state: 'taken', takenAs: 'night/a' });

    commit(app, { 'theirs.txt': 'news' });
    const review = (comments: object[]) =>
      api.call('POST', `changes/${first.id}/comments`, { head: first.head, comments });
    expect(await review([{ path: 'README', line: 9, text: 'Here' }])).toMatchObject({ status: 400 });
    const comments = [
      { path: 'README', line: 2, text: 'Spell it out.' },
      { path: 'README', line: 2, side: 'old', text: 'This was fine.' },
    ];
    await turn(
      async () => (await review(comments)).body.turnId,
      (dir) => {
        git(dir, 'rebase', '--quiet', 'origin/main', 'night/a');
        commit(dir, { README: 'one\nTWO\nthree\n' }, '--amend');
      },
    );
    expect((await api.texts(first.chatId ?? '', 'user')).at(-1)).toContain(
      'README, line 2:\n```\n2\n```\nSpell it out.\n\nREADME, line 2 as it was before:\n```\ntwo\n```\nThis was fine.',
    );

    const second = await change('night/a');
    expect(await changes()).toMatchObject([{ id: first.id, state: 'open', reviewedHead: first.head }]);
    expect((await api.get(`changes/${first.id}/diff?since=${first.head}`)).files).toMatchObject([
      { path: 'README', patch: expect.stringContaining('\n-2\n+TWO\n') },
    ]);
    for (const action of ['take', 'merge', 'publish', 'discard']) {
      expect(await act(action, first)).toMatchObject(refusal('head_moved'));
    }

    await act('take', second);
    await wake();
    expect([git(app, 'rev-parse', 'night/a'), git(nights, 'rev-parse', 'HEAD')]).toEqual([
      second.head,
      second.head,
    ]);

    expect((await act('merge', second)).body.state).toBe('merged');
    expect([git(app, 'rev-parse', 'HEAD'), git(app, 'status', '--short')]).toEqual([second.head, '']);
    await wake();
    expect([git(nights, 'branch'), await changes('?state=active')]).toEqual(['* main', []]);
    expect(heard()).toContain('It is on the branch main.');
  });
});

describeWith('Changes', GIT, () => {
  test('a merge brings back no commit that the user has dropped, until the agent has moved off it', async () => {
    const { app, chat, change, act } = await withProject();
    const dropped = commit(app, { 'secret.txt': 'oops' });
    await chat(branch('fix', { 'a.txt': '' }));
    git(app, 'reset', '--quiet', '--hard', 'HEAD~');
    expect(await act('merge', await change('fix'))).toMatchObject(refusal('base_rewritten'));

    await chat((dir) => commit(dir, { 'b.txt': '' }));
    expect(await act('merge', await change('fix'))).toMatchObject(refusal('base_rewritten'));

    await chat((dir) => git(dir, 'rebase', '--quiet', '--onto', 'origin/main', dropped));
    await act('merge', await change('fix'));
    expect(git(app, 'ls-files').split('\n')).toEqual(['README', 'a.txt', 'b.txt']);
  });

  test('a merge brings back no commit that was dropped under uncommitted work', async () => {
    const { app, chat, change, act } = await withProject();
    commit(app, { 'secret.txt': 'oops' });
    await chat((dir) => writeFiles(dir, { 'a.txt': '' }));
    git(app, 'reset', '--quiet', '--hard', 'HEAD~');

    await chat((dir) => {
      git(dir, 'switch', '--quiet', '--create', 'fix');
      commit(dir, { 'b.txt': '' });
    });
    expect(await act('merge', await change('fix'))).toMatchObject(refusal('base_rewritten'));
  });

  test('a squash counts as a merge even if its lines were changed again since', async () => {
    const { app, chat, change } = await withProject();
    await chat((dir) => {
      branch('squashed', { README: 'ours\n' })(dir);
      branch('clash', { README: 'others\n' })(dir);
    });
    commit(app, { README: 'ours\n' });
    commit(app, { README: 'ours, improved\n' });

    await chat();
    expect([await change('squashed'), await change('clash')]).toMatchObject([
      { state: 'merged' },
      { state: 'open', conflicts: ['README'] },
    ]);
  });

  test("a merge is refused if it would conflict or touch uncommitted work, and runs none of the user's hooks", async () => {
    const { app, api, chat, change, act } = await withProject();
    await chat((dir) => {
      branch('clash', { README: 'ours\n' })(dir);
      branch('clean', { 'new.txt': 'new' })(dir);
      branch('squashed', { 'other.txt': 'other' })(dir);
      branch('aside', { 'aside.txt': 'aside' })(dir);
    });
    commit(app, { README: 'theirs\n' });
    const tip = commit(app, { 'other.txt': 'other' });
    writeFiles(app, {
      'new.txt': 'mine',
      README: 'still typing',
      '.git/hooks/post-merge': '#!/bin/sh\ntouch ran\n',
    });

    const [clash, clean] = [await change('clash'), await change('clean')];
    expect((await api.get(`changes/${clash.id}`)).conflicts).toEqual(['README']);
    expect((await change('squashed')).state).toBe('merged');
    expect(await act('merge', clash)).toMatchObject(refusal('merge_conflict', 'README'));
    expect(await act('merge', clean)).toMatchObject(refusal('uncommitted_work', 'new.txt'));
    expect([git(app, 'rev-parse', 'HEAD'), readFileSync(join(app, 'new.txt'), 'utf8')]).toEqual([
      tip,
      'mine',
    ]);

    rmSync(join(app, 'new.txt'));
    await act('merge', clean);
    expect([git(app, 'log', '-1', '--format=%P'), git(app, 'status', '--short')]).toEqual([
      `${tip} ${clean.head}`,
      'M README',
    ]);

    git(app, 'switch', '--quiet', '--create', 'elsewhere');
    await act('merge', await change('aside'));
    expect([git(app, 'show', 'main:aside.txt'), existsSync(join(app, 'aside.txt'))]).toEqual([
      'aside',
      false,
    ]);

    expect((await act('discard', clash)).body.state).toBe('discarded');
    expect(await act('merge', clash)).toMatchObject(refusal('change_ended'));
    expect(git(await chat(), 'branch')).toBe('* main');
  });

  test("take never moves the base, nor removes the user's commits", async () => {
    const { app, chat, change, act } = await withProject();
    const main = git(app, 'rev-parse', 'main');
    await chat((dir) => commit(dir, { 'a.txt': 'on main' }));

    const { takenAs } = (await act('take', await change('main'))).body;
    expect([takenAs, git(app, 'rev-parse', 'main')]).toEqual([expect.stringMatching(/^main-\w{8}$/), main]);

    git(app, 'switch', '--quiet', takenAs);
    const own = commit(app, { 'b.txt': 'mine' });
    await chat((dir) => commit(dir, { 'a.txt': 'amended' }, '--amend'));
    expect(await act('take', await change('main'))).toMatchObject(refusal('branch_checked_out'));
    git(app, 'switch', '--quiet', 'main');
    expect(await act('take', await change('main'))).toMatchObject(refusal('branch_has_other_commits'));
    expect(git(app, 'rev-parse', takenAs)).toBe(own);
  });

  test("comments on a wake-up's uncommitted work reach its checkout, or from another chat a copy", async () => {
    const { api, wake, chat, turn, changes, heard, mainChat } = await withProject();
    const nights = await wake((dir) => writeFiles(dir, { 'draft.txt': 'half done\n' }));
    const chats = await chat((dir) => writeFiles(dir, { 'note.txt': 'mine\n' }));
    const [note, draft] = await changes();
    const review = (change?: ChangeView) => async () =>
      (await api.post(`changes/${change?.id}/comments`, { head: change?.head, text: 'Finish it.' })).turnId;

    expect(await turn(review(draft))).toBe(nights);
    expect(await api.texts(draft?.chatId ?? '', 'agent')).toEqual(['Done.', 'Done.']);

    await api.call('DELETE', `chats/${mainChat}`);
    const other = await turn(review(note), (dir) =>
      execSync(/`(git diff.*?)`/.exec(heard())?.[1] ?? 'false', {
        cwd: dir,
        env: { PATH: process.env.PATH },
      }),
    );
    expect([other === chats, readFileSync(join(other, 'note.txt'), 'utf8')]).toEqual([false, 'mine\n']);
  });

  test('two chats that revise one change at once both keep their work', async () => {
    const { api, chat, changes } = await withProject();
    await chat(branch('fix', { 'a.txt': 'first' }));
    await chat(async (dir) => {
      commit(dir, { 'b.txt': 'here' });
      await chat(
        (other) => {
          git(other, 'switch', '--quiet', 'fix');
          commit(other, { 'c.txt': 'there' });
        },
        await api.newChat(),
      );
    });
    expect((await changes()).map(({ files }) => files.at(-1)?.path)).toEqual(['b.txt', 'c.txt']);
  });

  test('a diff sums up what is binary or too long, and uncommitted work becomes a commit of the same change', async () => {
    const { api, chat, changes, act } = await withProject();
    const odd = 'a "b" é*.txt';
    const files = {
      [odd]: 'odd\n',
      'huge.txt': lines(5001),
      'long.txt': lines(4990),
      'logo.png': new Uint8Array(9),
    };
    await chat((dir) => {
      writeFiles(dir, files);
      git(dir, 'mv', 'README', 'README.md');
    });
    const [draft] = await changes();
    expect(draft && (await act('merge', draft))).toMatchObject(refusal('nothing_committed'));
    const uncommitted = await api.get(`changes/${draft?.id}/diff?uncommitted=true`);

    await chat(branch('big', {}));
    expect(await changes()).toMatchObject([
      { id: draft?.id, branch: 'big', uncommitted: [], totals: { added: 9992 } },
    ]);
    expect((await api.get(`changes/${draft?.id}/diff`)).files).toEqual(uncommitted.files);
    expect(uncommitted.files).toMatchObject([
      {
        path: 'README.md',
        oldPath: 'README',
        status: 'renamed',
        patch: expect.stringContaining('rename from'),
      },
      { path: odd, patch: expect.stringMatching(/\+odd\n$/) },
      { path: 'huge.txt', added: 5001, patch: null },
      { path: 'logo.png', isBinary: true, patch: null },
      { path: 'long.txt', patch: expect.stringContaining('@@ -0,0 +1,4990 @@') },
    ]);
  });

  test('a member sees only their own, and may not merge', async () => {
    const { api, model, chat, change, workspace } = await withProject();
    await chat(branch('admins', { 'a.txt': '' }));
    const dana = await addPerson(api, 'dana');
    const { id: chatId, ownerId } = await dana.post('agents/helper/chats');
    model.script = ({ body }) => {
      const dir = join(`${workspace()}@${ownerId}`, checkoutIn(JSON.stringify(body)));
      branch('danas', { 'b.txt': git(dir, 'branch') })(dir);
      return 'Done.';
    };
    await dana.ask(chatId, 'Hello');

    const { id, head } = await change('danas');
    expect((await dana.get('changes')).items).toMatchObject([{ id }]);
    expect((await dana.get(`changes/${id}/diff`)).files[0].patch).not.toContain('admins');
    expect((await dana.call('GET', `changes/${(await change('admins')).id}/diff`)).status).toBe(404);
    expect((await dana.call('POST', `changes/${id}/merge`, { head })).status).toBe(403);
    expect((await api.post(`changes/${id}/merge`, { head })).state).toBe('merged');
  });

  test("comments on a removed member's change are refused, and it can still be merged", async () => {
    const { api, model, change, act, workspace } = await withProject();
    const dana = await addPerson(api, 'dana');
    const { id: chatId, ownerId } = await dana.post('agents/helper/chats');
    model.script = ({ body }) => {
      branch('danas', { 'b.txt': '' })(join(`${workspace()}@${ownerId}`, checkoutIn(JSON.stringify(body))));
      return 'Done.';
    };
    await dana.ask(chatId, 'Hello');
    const danas = await change('danas');
    await api.ok('DELETE', `users/${ownerId}`);

    expect(
      await api.call('POST', `changes/${danas.id}/comments`, { head: danas.head, text: 'More.' }),
    ).toMatchObject(refusal('space_closed', 'Take, merge or discard'));
    expect((await api.get('turns?state=open')).items).toEqual([]);
    expect(await act('merge', danas)).toMatchObject({ body: { state: 'merged' } });
  });

  test('a read-only teammate is given the work of the turn that asks', async () => {
    const books = { 'agents/reviewer.book': 'Reviewer\nRULE Review.\nPERMISSIONS read-only\n' };
    const { api, model, workspace, mainChat } = await withProject({ options: '\nTEAM {Reviewer}', books });
    let given = '';
    model.script = ({ body, system, toolResults }) => {
      if (system.includes('Review.')) given = JSON.stringify(body);
      if (given || toolResults.length > 0) return 'Ready.';

      const dir = join(workspace(), checkoutIn(JSON.stringify(body)));
      branch('fix', { README: 'one\n2\nthree\n' })(dir);
      writeFiles(dir, { 'later.txt': 'not yet\n' });
      return callTool('team_chat_reviewer', { message: 'Review the branch fix.' });
    };

    await api.ask(mainChat, 'Fix it');
    expect(given).toMatch(/branch fix has 1 commit beyond main.*-two\\n\+2.*not committed yet.*\+not yet/);
  });

  test('"retinue changes" shows one, and merges no later commit than was named', async () => {
    const { app, chat, dir } = await withProject();
    const retinue = (...args: string[]) => runCli(['changes', ...args], { dir });
    await chat(branch('fix', { README: 'one\n2\u001B[2J\nthree\n' }));

    const { stdout } = await retinue('show', 'fix');
    const [seen = ''] = stdout.split(' ');
    expect(stdout).toContain('-two\n+2\n');

    await chat((it) => commit(it, { 'later.txt': '' }));
    for (const name of [seen, 'fix']) {
      expect(await retinue('merge', name)).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('changes show'),
      });
    }
    const [latest = ''] = /^\w{8}@\w+/m.exec((await retinue()).stdout) ?? [];
    expect((await retinue('merge', latest)).stdout).toMatch(/^Merged fix at \w+ into main/);
    expect(existsSync(join(app, 'later.txt'))).toBe(true);
  });
});
