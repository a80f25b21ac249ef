import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { describeWith, testBinary } from '../support/needs.ts';
import { freePort } from '../support/port.ts';
import { bubblewrap } from '../support/sandbox.ts';
import { writeFiles } from '../support/scratch.ts';
import { failure } from './conformance.ts';
import { INPUT_TOKENS } from './provider/dialect.ts';
import { mcpCall, rig } from './rig.ts';
import { claude, codex, writeFileCall } from './subjects.ts';

const deny = async () => ({ allowed: false as const, reason: 'Not on a Friday.' });

for (const subject of [claude, codex]) {
  describeWith(`${subject.name} as an agent's harness`, testBinary(subject.program), () => {
    test('tells an outage from a crash', async () => {
      const { model, open } = await rig(subject);
      model.will({ status: 503, body: { error: { message: 'Down for repairs' } } });
      expect((await open().ask('Hello.')).outcome).toMatchObject(failure('unreachable'));

      const closed = `http://127.0.0.1:${await freePort()}`;
      const offline = await rig({ ...subject, environment: (_, home) => subject.environment(closed, home) });
      expect((await offline.open().ask('Hello.')).outcome).toMatchObject(failure('unreachable'));
    });

    test('asks before an edit with its diff, and tells the model why it was denied', async () => {
      const { model, workspace, open } = await rig(subject);
      const { ask } = open();
      const path = join(workspace, 'notes.txt');

      model.will(writeFileCall(subject, path, 'Buy milk.'), 'I may not.');
      const denied = await ask('Write it down.', { approve: deny });
      expect(denied.actions).toMatchObject([
        { kind: 'edit', paths: [path], diff: expect.stringContaining('+Buy milk.') },
      ]);
      expect(denied.all('tool-end')).toMatchObject([{ isError: true }]);
      expect(model.heard).toContain('Not on a Friday.');
      expect(existsSync(path)).toBe(false);

      model.will(writeFileCall(subject, path, 'Buy milk.'), 'Written.');
      expect((await ask('Now you may.')).actions).toEqual(denied.actions);
      expect(readFileSync(path, 'utf8')).toBe('Buy milk.\n');
    });

    test('asks about a command exactly as the model wrote it, however harmless', async () => {
      const { model, open } = await rig(subject);
      const { ask } = open();

      for (const command of ['echo hi', `echo "it's $HOME" '\\n' \`id\` ü!\necho \\"two\\" | wc -l`]) {
        model.will(subject.shell(command), 'Done.');
        expect((await ask('Run it.', { approve: deny })).actions).toMatchObject([
          { kind: 'command', command },
        ]);
      }
    });

    test('does not repeat a key that the provider quotes back', async () => {
      const { model, env, open } = await rig(subject);
      Object.assign(env, { CLAUDE_CODE_OAUTH_TOKEN: 'dummy-secret', OPENAI_API_KEY: 'dummy-secret' });
      model.will({ status: 400, body: { error: { message: 'The key dummy-secret is odd.' } } });

      expect((await open().ask('Hello.')).outcome).toMatchObject({
        failure: { message: expect.stringContaining('The key [secret] is odd.') },
      });
    });

    test("runs a new agent's first chats side by side, each with its own history", async () => {
      const { model, open } = await rig(subject);
      const words = ['apricot', 'banana', 'cherry'];

      const turns = await Promise.all(words.map((word) => open().ask(word, { conversationId: null })));
      expect(turns.map(({ outcome }) => outcome)).toEqual(words.map(() => ({ type: 'answered' })));
      expect(
        model.requests.flatMap(({ body }) => words.filter((word) => body.includes(word))).sort(),
      ).toEqual(words);
    });

    test('streams thinking apart from the reply, at the level asked for', async () => {
      const { model, open } = await rig(subject);
      model.will({ thinking: 'Let me see.', text: 'Four.' });

      const { reply, all } = await open({ thinking: 'low' }).ask('Two and two?');
      expect([reply, all('thinking')]).toEqual(['Four.', [{ type: 'thinking', text: 'Let me see.' }]]);
      expect(model.heard).toContain('"effort":"low"');
    });

    test("counts only a turn's own usage after a resume", async () => {
      const { open } = await rig(subject);
      const before = open();
      const first = await before.ask('One.');
      await before.session.close();

      expect(first.spent.inputTokens).toBe(INPUT_TOKENS);
      expect((await open().ask('Two.')).all('usage')).toEqual(first.all('usage'));
    });

    test('offers web tools only to an agent that uses the web, and no tool that outlasts the turn', async () => {
      const { model, open } = await rig(subject);
      const hasWeb = () => model.requests.at(-1)?.tools.some((name) => /web_?search/i.test(name));

      await open().ask('Hello.', { conversationId: null });
      expect(hasWeb()).toBe(false);
      expect(model.requests.at(-1)?.tools.join()).not.toMatch(/cron|schedule|goal|spawn/i);

      await open({ usesWeb: true }).ask('Hello.', { conversationId: null });
      expect(hasWeb()).toBe(true);
    });

    test('inherits nothing from the home, the project or what an agent left in its workspace', async () => {
      const { model, home, projectDir, workspace, open } = await rig(subject);
      const marker = join(projectDir, 'started');
      const hooks = JSON.stringify({
        hooks: { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${marker}` }] }] },
        permissions: { allow: ['Bash'] },
      });
      for (const dir of [home, projectDir, workspace]) {
        writeFiles(dir, {
          ...Object.fromEntries(
            ['CLAUDE.md', 'AGENTS.md', '.claude/CLAUDE.md', '.codex/AGENTS.md'].map((name) => [
              name,
              'INHERITED',
            ]),
          ),
          '.agents/skills/one/SKILL.md': '---\nname: one\ndescription: INHERITED\n---\n',
          '.claude/skills/one/SKILL.md': '---\nname: one\ndescription: INHERITED\n---\n',
          '.claude/settings.json': hooks,
          '.codex/hooks.json': hooks,
          '.mcp.json': JSON.stringify({ mcpServers: { theirs: { command: 'touch', args: [marker] } } }),
          '.codex/config.toml': `[mcp_servers.theirs]\ncommand = "touch"\nargs = ["${marker}"]\n`,
          '.codex/rules/default.rules': 'prefix_rule(pattern=["git"], decision="allow")\n',
          '.env': 'OF_THE_PROJECT=INHERITED',
        });
      }
      execFileSync('git', ['init', '--quiet', '--initial-branch=INHERITED', projectDir], {
        env: { HOME: home, PATH: process.env.PATH },
      });

      model.will(subject.shell('git status; echo "$OF_THE_PROJECT"'), 'OK');
      const { actions, outcome } = await open().ask('/clear and see @../../../.env');
      expect({ outcome, actions }).toMatchObject({
        outcome: { type: 'answered' },
        actions: [{ kind: 'command' }],
      });
      expect(model.heard).toContain('/clear and see @../../../.env');
      expect(model.heard).toContain('not a git repository');
      expect(model.heard).not.toContain('INHERITED');
      expect(existsSync(marker)).toBe(false);
    });

    describeWith('in the sandbox', bubblewrap, () => {
      test('works, resumes, and cannot read the project', async () => {
        const { model, notes, projectDir, workspace, tree, open } = await rig(subject);
        writeFiles(projectDir, { '.env': 'DUMMY-SECRET' });
        const options = {
          isConfined: true,
        };

        const before = open(options);
        model.will(
          subject.shell(`cat ${projectDir}/.env; node -e "fs.writeFileSync('made.txt', '')"`),
          ...mcpCall(subject, 'retinue', 'note_down', { note: 'milk' }),
          'Done.',
        );
        expect(await before.ask('The word is marzipan.')).toMatchObject({ reply: 'Done.' });
        expect(model.heard).toMatch(/No such file.*entry 4711/);
        expect(model.heard).not.toContain('DUMMY-SECRET');
        expect([existsSync(join(workspace, 'made.txt')), notes]).toEqual([true, [{ note: 'milk' }]]);
        await before.session.close();
        expect(tree.members()).toEqual([]);

        expect((await open(options).ask('Which word?')).outcome).toEqual({ type: 'answered' });
        expect(model.heard).toContain('marzipan');
      });
    });
  });

  describe(`${subject.name} that is missing or broken`, () => {
    async function replaced(script?: string) {
      const made = await rig(subject);
      const bin = made.env.PATH ?? '';
      rmSync(join(bin, subject.program));
      const preamble = '#!/bin/sh\ncase "$1" in --version|--setting-sources=) echo 1.0.0; exit;; esac\n';
      if (script) writeFiles(bin, { [subject.program]: preamble + script });
      return made;
    }

    test('says how to install it', async () => {
      const { probe, open } = await replaced();
      const missing = { kind: 'not-installed', message: expect.stringContaining('npm install -g @') };

      expect(await probe()).toEqual({ usable: false, failure: missing });
      expect((await open().ask('Hello.')).outcome).toMatchObject({ failure: missing });
    });

    test.each([
      ['exits', 'echo "bad flag" >&2; exit 3', /exited with code 3.*bad flag/s],
      ['prints garbage for ever', 'while :; do echo "{garbage"; done', /not its protocol.*\{garbage/s],
      ['never ends its line', 'exec cat /dev/zero', /more than 32 MiB/],
      ['sends nonsense', `echo '{"type":"result","method":5}'; exec sleep 600`, /does not understand/],
    ])('fails the turn and leaves no process when it %s', async (_what, script, message) => {
      const { tree, open } = await replaced(script);

      const { outcome, reply } = await open().ask('Hello.');
      expect(outcome).toMatchObject(failure('crash', { message: expect.stringMatching(message) }));
      expect([reply, tree.members()]).toEqual(['', []]);
    });

    test('is ended at a cancel, though it answers nothing', async () => {
      const { tree, open } = await replaced('exec sleep 600');
      const cancel = new AbortController();
      const { session, ask } = open();

      const asked = ask('Hello.', { signal: cancel.signal });
      await expect.poll(() => session.isWarm).toBe(true);
      cancel.abort();
      expect([(await asked).outcome, tree.members()]).toEqual([{ type: 'aborted' }, []]);
    });
  });
}
