import { symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DAY_MS, isoTime } from '../../../src/base/clock.ts';
import { mockDns } from '../../support/dns.ts';
import { describeWith, testBinary } from '../../support/needs.ts';
import { npmRegistry } from '../../support/registry.ts';
import { bubblewrap } from '../../support/sandbox.ts';
import { bareEnvironment, writeFiles } from '../../support/scratch.ts';
import { testServer } from '../../support/server.ts';
import { listen } from '../../support/tunnel.ts';
import { visit } from '../../support/visit.ts';
import { cline, copilot, gemini, opencode, qwen } from '../acp/subjects.ts';
import { INPUT_TOKENS, OUTPUT_TOKENS } from '../provider/dialect.ts';
import { startProvider } from '../provider/server.ts';
import { mcpCall, type Subject } from '../rig.ts';
import { claude, codex } from '../subjects.ts';

const KEY = 'sk-REAL-0123456789';

/** The redactor would blank the key itself, so this names the places where it is. */
const probe = (projectDir: string, hostPort: number, registry: string) => `
echo "key in: [$(grep -rlas 'sk-REAL-[0]123' /proc/[0-9]*/environ /proc/[0-9]*/cmdline /tmp /home --exclude-dir=node_modules --exclude-dir=pkg)]"
cat ${projectDir}/.env ${projectDir}/lent/note.txt
node -e 'net.connect(${hostPort}, "127.0.0.1").on("error", (error) => console.log("host:", error.code))'
node -e 'fetch("http://host.test:${hostPort}").catch(() => {})'
sh ${projectDir}/skills/invoice/total.sh
cd projects/app && npm install tiny --no-audit --registry http://${registry}`;

/** A harness, npm and a dev server all start within one turn. */
const SLOW = { timeout: 80_000 };

const APP = {
  'projects/app/package.json': '{ "scripts": { "dev": "node server.js" } }',
  'projects/app/server.js':
    'require("http").createServer((_, response) => response.end(require("tiny") + " on " + process.env.PORT)).listen(process.env.PORT, process.env.HOST);',
};

async function serverOn(subject: Subject, lines: string) {
  mockDns();
  const model = await startProvider(subject.isSideCall ?? (({ tools }) => tools.length === 0));
  onTestFinished(model.close);

  const { PATH, HOME } = bareEnvironment();
  symlinkSync(testBinary(subject.program).path, join(PATH, subject.program));
  const variables = Object.entries(subject.environment(model.url, HOME));

  const server = await testServer({
    files: {
      '.env': `SPARE_KEY=${KEY}\n`,
      'lent/note.txt': 'Lent.',
      'skills/invoice/SKILL.md': '---\ndescription: Writes invoices.\n---\nRound to cents.',
      'skills/invoice/total.sh': 'echo Total $((6 * 7))',
      'agents/helper.book': `Helper\n\nGOAL Help.\n${lines}\n`,
    },
    env: {
      PATH,
      HOME,
      ...Object.fromEntries(variables.map(([name, value]) => [name, value === 'dummy' ? KEY : value])),
    },
    harness: subject.name,
    model: subject.model ?? 'default',
    sandbox: 'on',
  });
  return { server, model, api: server.api };
}

for (const subject of [claude, codex, gemini, qwen, opencode, copilot, cline]) {
  const binary = testBinary(subject.program);

  describeWith(`${subject.name}, sealed`, binary.isMet ? bubblewrap : binary, () => {
    test('finds no key, reaches no listener, installs a package, uses a skill, shows a dev server, and is metered', async () => {
      let reached = 0;
      const hostPort = await listen(createServer().on('connection', () => reached++));
      const registry = `npm.test:${await npmRegistry()}`;
      const { server, model, api } = await serverOn(
        subject,
        `NETWORK ${registry} host.test\nUSE FOLDER ../lent\nUSE SKILLS ../skills`,
      );
      writeFiles(server.workspace(), { ...APP, 'probe.sh': probe(server.dir, hostPort, registry) });

      const chat = await api.newChat();
      model.will(
        subject.shell('sh probe.sh 2>&1'),
        ...mcpCall(subject, 'retinue', 'project_start', { name: 'app' }),
        ...subject.loadSkill('invoice'),
        'Done.',
      );
      const turnId = await api.send(chat, 'Look around.');
      await expect.poll(() => api.turn(turnId), SLOW).toMatchObject({ state: 'answered' });
      const { text, toolCalls } = (await api.messages(chat)).find(
        ({ role }: { role: string }) => role === 'agent',
      );

      expect(text).toBe('Done.');
      expect(JSON.stringify(toolCalls[0].result)).toMatch(
        /key in: \[\].*No such file.*Lent.*host: ECONNREFUSED.*Total 42.*added 1 package/,
      );
      expect(JSON.stringify(model.requests.at(-1)?.headers)).toContain(KEY);
      expect(model.requests[0]?.body).not.toContain('Round to cents');
      expect(model.heard).toContain('Round to cents');
      expect(reached).toBe(0);
      expect(await api.texts(chat, 'notice')).toEqual([
        expect.stringContaining(`NETWORK host.test:${hostPort}`),
      ]);

      const [{ runtime }] = (await api.get('agents/helper/projects')).items;
      expect(runtime, JSON.stringify(toolCalls)).toMatchObject({ kind: 'dev' });
      const page = await (await (await visit(runtime.url, api.key)).get('/')).text();
      expect(page).toMatch(/^tiny works on \d+$/);
      await expect(fetch(`http://127.0.0.1:${page.split(' ').at(-1)}`)).rejects.toThrow();

      const calls = model.requests.length + model.sideCalls.length;
      const usage = { inputTokens: calls * INPUT_TOKENS, outputTokens: calls * OUTPUT_TOKENS };
      expect(await api.turn(turnId)).toMatchObject({ usage });

      // Only the header tells when the limit ends.
      const resetsAt = (Math.floor(Date.now() / DAY_MS) + 3) * DAY_MS;
      const headers = { 'retry-after': new Date(resetsAt).toUTCString(), 'x-should-retry': 'false' };
      model.will({
        status: 429,
        headers,
        body: { error: { type: 'rate_limit_error', message: 'Slow down.' } },
      });
      const again = await api.send(chat, 'Again.');
      await expect
        .poll(() => api.turn(again), SLOW)
        .toMatchObject({
          attempts: 0,
          waitingFor: { until: isoTime(resetsAt) },
        });
    });
  });
}
