import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { ChangeView } from '../../../src/api.ts';
import { type Asked, startProvider } from '../../harness/provider/server.ts';
import type { Subject } from '../../harness/rig.ts';
import { claude, codex } from '../../harness/subjects.ts';
import { cue } from '../../support/cue.ts';
import { describeWith, testBinary } from '../../support/needs.ts';
import { bubblewrap } from '../../support/sandbox.ts';
import { bareEnvironment } from '../../support/scratch.ts';
import { mockForge, TOKEN } from './forge.ts';
import { checkoutIn, git, withProject } from './rig.ts';

const NEEDS = [testBinary(claude.program), testBinary(codex.program), bubblewrap];

const APP = {
  'sum.js': 'exports.sum = (a, b) => a - b;\n',
  'test.js': "require('node:assert').equal(require('./sum').sum(2, 2), 4); console.log('green' + 'light');\n",
};

const inCheckout = (command: string) => (asked: Asked) =>
  claude.shell(`cd ${checkoutIn(asked.body)} && ${command}`);

describeWith('With real Claude Code and Codex', NEEDS.find(({ isMet }) => !isMet) ?? bubblewrap, () => {
  test("a night's fix is reviewed, revised and merged, while a chat's branch becomes a pull request", async () => {
    const forge = await mockForge('Gitea');
    const env = bareEnvironment(forge.env);
    const modelOf = async (subject: Subject) => {
      const model = await startProvider(subject.isSideCall ?? (({ tools }) => tools.length === 0));
      onTestFinished(model.close);
      symlinkSync(testBinary(subject.program).path, join(env.PATH, subject.program));
      Object.assign(env, subject.environment(model.url, env.HOME));
      return model;
    };
    const [fixer, reviewer] = [await modelOf(claude), await modelOf(codex)];

    const { app, api, mainChat, change, act } = await withProject({
      app: APP,
      options: '\nHARNESS claude-code\nMODEL sonnet\nTEAM {Reviewer}',
      books: {
        'agents/reviewer.book': `Reviewer\nPERMISSIONS read-only\nHARNESS openai-codex\nMODEL ${codex.model}\n`,
      },
      sandbox: 'on',
      env,
    });
    forge.adopt(app);

    const reported = cue<void>();
    reviewer.will('Ready to merge.');
    fixer.will(
      inCheckout("git switch -qc night/sum && ! node test.js 2>/dev/null && sed -i 's/a - b/b + a/' sum.js"),
      // The chat does all its work while the night's is half done.
      async () => {
        await api.ask(mainChat, 'Write a guide.');
        return claude.shell('node test.js && git commit -qam "Add, where we subtracted" && env');
      },
      inCheckout(
        'git switch -qc chat/guide && echo Guide > GUIDE.md && git add -A && git commit -qm "Add a guide"',
      ),
      'The guide is on chat/guide.',
      { tool: 'mcp__retinue__team_chat_reviewer', input: { message: 'Review night/sum.' } },
      () => {
        reported.give();
        return 'Fixed on night/sum.';
      },
    );
    const [plan] = (await api.get('agents/helper/plans')).items;
    const { turnId } = await api.post(`plans/${plan.id}/run`);
    await reported.promise;
    const night = await api.ended(turnId);

    expect(night).toMatchObject({ state: 'answered', harness: 'claude-code' });
    expect(reviewer.heard).toContain('+exports.sum = (a, b) => b + a;');
    expect(fixer.heard).toMatch(/greenlight.*GIT_AUTHOR_NAME.*Ready to merge/);
    expect(fixer.heard).not.toContain(TOKEN);
    const [fix, guide]: [ChangeView, ChangeView] = [await change('night/sum'), await change('chat/guide')];
    expect(fix).toMatchObject({
      turnId: night.id,
      files: [{ path: 'sum.js' }],
      commits: [{ author: 'Helper' }],
    });
    expect(guide).toMatchObject({ chatId: mainChat, files: [{ path: 'GUIDE.md' }] });

    fixer.will(
      inCheckout(
        "git switch -q night/sum && sed -i 's/b + a/a + b/' sum.js && git commit -qa --amend --no-edit",
      ),
      'Revised.',
    );
    const comments = [{ path: 'sum.js', line: 1, text: 'Keep the order.' }];
    await api.ended((await api.post(`changes/${fix.id}/comments`, { head: fix.head, comments })).turnId);
    expect(fixer.heard).toContain('Keep the order.');
    expect((await api.get(`changes/${fix.id}/diff?since=${fix.head}`)).files[0].patch).toMatch(
      /-.*b \+ a;\n\+.*a \+ b;/,
    );

    await act('merge', await change('night/sum'));
    expect(execFileSync(process.execPath, ['test.js'], { cwd: app, encoding: 'utf8' })).toBe('greenlight\n');

    await act('publish', guide);
    await expect.poll(() => forge.pulls).toMatchObject([{ title: 'Add a guide' }]);
    expect(git(forge.bare, 'rev-parse', 'chat/guide')).toBe(guide.head);
  });
});
