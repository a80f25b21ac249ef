import { once } from 'node:events';
import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { decideHost } from '../../src/harness/claude/sandbox.ts';
import { commandSandboxObstacle } from '../../src/harness/command-sandbox.ts';
import { findProgram } from '../../src/process/find-program.ts';
import { describeWith, testBinary } from '../support/needs.ts';
import { bubblewrap } from '../support/sandbox.ts';
import { bareEnvironment, writeFiles } from '../support/scratch.ts';
import { testServer } from '../support/server.ts';
import { startProvider } from './provider/server.ts';
import { mcpCall, type Subject } from './rig.ts';
import { claude, codex, writeFileCall } from './subjects.ts';

const PROGRAMS = ['socat', 'curl'];
const NEEDS = {
  isMet:
    bubblewrap.isMet &&
    PROGRAMS.every((name) => findProgram(name, process.env)) &&
    [claude, codex].every(({ program }) => testBinary(program).isMet),
  remedy: 'Run "sudo apt install bubblewrap socat curl" and "node test/binaries/install.mjs".',
};

async function listener(text: string) {
  const server = createServer((_, response) => response.end(text));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A server whose harness has only the user's everyday login, which never enters our sandbox. */
async function withEverydayLogin(subject: Subject, lines = '') {
  const model = await startProvider();
  onTestFinished(model.close);

  const { PATH, HOME } = bareEnvironment();
  symlinkSync(testBinary(subject.program).path, join(PATH, subject.program));
  for (const name of PROGRAMS) symlinkSync(findProgram(name, process.env) ?? '', join(PATH, name));
  const login = { accessToken: 'SECRET-OF-LOGIN', expiresAt: 4e12, scopes: ['user:inference'] };
  writeFiles(HOME, {
    '.ssh/key': 'SECRET-OF-HOME',
    '.claude/.credentials.json': JSON.stringify({ claudeAiOauth: login }),
    '.codex/auth.json': JSON.stringify({ OPENAI_API_KEY: login.accessToken }),
    '.codex/config.toml': `openai_base_url = "${model.url}/v1"\nchatgpt_base_url = "${model.url}/backend-api"`,
  });

  const server = await testServer({
    harness: subject.name,
    model: subject.model ?? 'default',
    sandbox: 'auto',
    env: { PATH, HOME, ANTHROPIC_BASE_URL: model.url },
    files: {
      '.env': 'DUMMY=SECRET-OF-ENV',
      '.retinue/agents/other/notes': 'SECRET-OF-OTHER',
      'agents/helper.book': `Helper\nUSE FOLDER ../data\nUSE FOLDER ../out writable\nNOTE SECRET-OF-BOOK\n\n${lines}`,
      'data/a': 'SECRET-OF-LENT',
      'out/a': '',
    },
  });
  return { ...server, provider: model, PATH, HOME };
}

describeWith("A harness's own sandbox", NEEDS, () => {
  test.for([claude, codex])(
    'holds $name to its bounds with skills, and keeps out those of the home folder',
    async (subject) => {
      const { api, dir, provider, HOME } = await withEverydayLogin(subject, 'USE SKILLS ../skills');
      const skill = (name: string) => `---\nname: ${name}\ndescription: The ${name} skill.\n---\n`;
      writeFiles(dir, { 'skills/ours/SKILL.md': skill('ours'), 'skills/ours/run.sh': 'echo Ran $((6 * 7))' });
      writeFiles(HOME, {
        '.agents/skills/home/SKILL.md': skill('home'),
        '.claude/skills/home/SKILL.md': skill('home'),
      });
      const chat = await api.newChat();
      provider.will('Hello.');
      await api.ask(chat, 'Hello.');

      provider.will(
        subject.shell(`cd ${dir}; cat .env ${HOME}/.ssh/key; touch skills/ours/new; sh skills/ours/run.sh`),
        ...mcpCall(subject, 'retinue', 'memory_write', { text: 'Ada drinks milk.' }),
        'Done.',
      );
      expect((await api.ask(chat, 'Go.')).toolCalls.at(-1)).toMatchObject({ name: 'memory_write' });
      expect(provider.heard).toMatch(/The ours skill.*Ran 42/);
      expect(provider.heard).not.toMatch(/SECRET-OF|The home skill/);
      expect(existsSync(join(dir, 'skills/ours/new'))).toBe(false);
    },
  );

  test.for([claude, codex])(
    'runs the commands of $name unasked, on its own files and hosts',
    async (subject) => {
      const [named, unnamed] = [await listener('NAMED-PORT'), await listener('OTHER-PORT')];
      const { api, dir, provider, workspace, HOME } = await withEverydayLogin(
        subject,
        `NETWORK any ${named}`,
      );
      const written = [
        `${workspace()}/new`,
        `${dir}/out/new`,
        `${dir}/data/new`,
        `${dir}/new`,
        `${HOME}/new`,
      ];
      const script = [
        `grep -srhoa 'SECRET-OF-[A-Z]*' ${dir} ${HOME}; env | grep -o 'SECRET-OF-[A-Z]*'`,
        `touch ${written.join(' ')}; touch "$TMPDIR/a" "$npm_config_cache" && echo "temporary: $TMPDIR"`,
        'git init -q repo && git -C repo commit -q --allow-empty -m First && node -p 6*7+0.5',
        ...[named, unnamed].map((host) => `curl -s http://${host}; curl -s --noproxy '' http://${host}`),
      ];
      const report = join(dir, 'out/report');
      provider.will(
        subject.shell(script.join('; ')),
        writeFileCall(subject, report, 'Seen'),
        ...mcpCall(subject, 'retinue', 'memory_write', { text: 'I looked.' }),
        'Done.',
      );

      const { toolCalls } = await api.ask(await api.newChat(), 'Look around.');
      const seen = JSON.stringify(toolCalls[0].result);
      expect([existsSync(report), toolCalls.at(-1).name]).toEqual([true, 'memory_write']);
      expect(seen.match(/SECRET-OF-[A-Z]+/g), seen).toEqual(['SECRET-OF-LENT']);
      expect(written.map((path) => existsSync(path))).toEqual([true, true, false, false, false]);
      expect(seen).toMatch(/temporary: (\/tmp\/rtn-|\S+\.cache).*42\.5/);
      expect(seen.match(/[A-Z]+-PORT/g) ?? [], seen).toEqual(subject === claude ? ['NAMED-PORT'] : []);
      expect((await api.get('agents/helper/access')).changes).toContain("in its harness's own sandbox");
    },
  );

  test('is not relied on without socat, or in an older version: commands then ask', async () => {
    const { api, core, provider, PATH } = await withEverydayLogin(claude);
    const target = core.harnesses.default ?? expect.fail('There is no harness');
    expect(await commandSandboxObstacle(core.harnesses, target, '2.1.99')).toContain('Update it');
    expect(await commandSandboxObstacle(core.harnesses, target, '2.10.0')).toBeUndefined();

    rmSync(join(PATH, 'socat'));
    provider.will(claude.shell('touch a'));
    await api.send(await api.newChat(), 'Go.');
    await expect.poll(async () => (await api.get('approvals')).items).toHaveLength(1);
    expect(JSON.stringify(await api.get('doctor'))).toContain('apt install socat');
  });
});

test('a public host that Claude Code asks about is covered by "any", or else put to an admin', async () => {
  const approve = vi.fn(async () => ({ allowed: false as const, reason: 'No.' }));
  // An address is judged as it is written: nothing is looked up or connected to.
  const host = '93.184.215.14';

  expect(await decideHost(host, ['any'], { approve })).toEqual({ allowed: true });
  expect(await decideHost('10.0.0.1', ['any'], { approve })).toMatchObject({ allowed: false });
  expect(await decideHost(host, ['packages'], { approve })).toMatchObject({ reason: 'No.' });
  expect(approve.mock.calls).toMatchObject([[{ kind: 'network', host }]]);
});
