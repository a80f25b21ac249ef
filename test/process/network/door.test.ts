import { execFileSync } from 'node:child_process';
import { createReadStream, existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Outbound } from '../../../src/base/outbound.ts';
import { DOOR_URL } from '../../../src/process/network/door.ts';
import { runProgram } from '../../../src/process/run-program.ts';
import { confine } from '../../../src/process/sandbox.ts';
import { Supervisor } from '../../../src/process/supervisor.ts';
import { mockDns } from '../../support/dns.ts';
import { describeWith } from '../../support/needs.ts';
import { npmRegistry } from '../../support/registry.ts';
import { bubblewrap } from '../../support/sandbox.ts';
import { bareEnvironment, scratch } from '../../support/scratch.ts';
import { forwardProxy, listen, ownCertificate } from '../../support/tunnel.ts';

const tools = {
  isMet: bubblewrap.isMet && ['curl', 'pip3'].every((name) => existsSync(`/usr/bin/${name}`)),
  remedy: 'Run "sudo apt install bubblewrap curl python3-pip".',
};

async function site() {
  const seen: string[] = [];
  const server = createServer(({ url, headers }, response) => {
    seen.push(`${headers.host}${url}`);
    response.end('Hello from outside.');
  });
  return { seen, port: await listen(server) };
}

/** Runs scripts in a sandbox whose keeper refuses whatever `hosts` do not name. */
function sandbox(hosts: string[], serverEnv: Record<string, string> = {}, serverUrl = 'http://127.0.0.1:1') {
  const supervisor = new Supervisor();
  onTestFinished(async () => void (await supervisor.stop()));

  const workspace = scratch();
  const asked: string[] = [];
  const recorded: string[] = [];
  const keeper = {
    hosts: () => hosts,
    record: (reason: string) => void recorded.push(reason),
    async ask(host: string) {
      asked.push(host);
      return `An admin said no to ${host}.`;
    },
  };
  const door = {
    keeper,
    serverUrl,
    outbound: new Outbound(() => serverEnv, workspace),
    idleHosts: ['idle.example'],
  };
  const env = { ...bareEnvironment(), ...serverEnv };

  async function shell(script: string) {
    const launch = confine(
      { command: '/bin/sh', args: ['-c', `PATH=$PATH:/usr/bin; exec 2>&1; ${script}`], cwd: workspace, env },
      { writable: [workspace], readable: [], hidden: [], door },
    );
    const { stdout, stderr } = await runProgram(supervisor, launch, { timeoutMs: 60_000 });
    return stdout + stderr;
  }
  return { shell, asked, recorded, workspace, lookedUp: mockDns() };
}

describeWith("a sandbox's door", tools, () => {
  test('is the only way out, and leaves no process and no channel behind', async () => {
    const { port, seen } = await site();
    const { shell } = sandbox([]);

    expect(await shell(`curl -sS --noproxy '*' http://127.0.0.1:${port}/`)).toMatch(
      /(Couldn't|Failed to) connect/,
    );
    expect(await shell("tail -n +3 /proc/net/dev | cut -d: -f1 | tr -d ' '; cat /proc/net/route")).toMatch(
      /^lo$/m,
    );
    expect(
      await shell('cat /proc/[0-9]*/comm; ls /proc/$$/fd/[34] 2>/dev/null; env | grep -c CHANNEL'),
    ).toMatch(/^bwrap\nsh\n0\n$/);
    expect(seen).toEqual([]);
  });

  test('leads to the server, and to the ports of this machine that are named', async () => {
    const [home, named, other] = [await site(), await site(), await site()];
    const { shell } = sandbox([`localhost:${named.port}`], {}, `http://127.0.0.1:${home.port}`);

    await shell(
      `curl -s ${DOOR_URL}/tools; curl -s localhost:${named.port}/a; curl -s localhost:${other.port}/b`,
    );
    expect([home.seen, named.seen, other.seen]).toEqual([
      [`127.0.0.1:${home.port}/tools`],
      [`localhost:${named.port}/a`],
      [],
    ]);
  });

  test('refuses this machine under any spelling or name, even with "any", and says what to add', async () => {
    const { port, seen } = await site();
    const { shell, asked, recorded } = sandbox(['any', 'inner.test']);
    const hosts = ['127.0.0.1', 'localhost', '2130706433', '0.0.0.0', '[::ffff:127.0.0.1]', 'inner.test'];

    for (const how of ['', '--proxytunnel']) {
      const calls = hosts.map((host) => `curl -gsSf ${how} --noproxy '' 'http://${host}:${port}/'`);
      expect((await shell(calls.join('; '))).match(/\b403$/gm)).toHaveLength(hosts.length);
    }

    expect(await shell(`curl -s http://inner.test:${port}/`)).toContain(`add "NETWORK inner.test:${port}"`);
    expect(recorded).toHaveLength(2 * hosts.length + 1);
    expect([seen, asked]).toEqual([[], []]);
  });

  test('asks about another host before it looks the name up, and passes the refusal on in words', async () => {
    const { shell, asked, lookedUp } = sandbox(['example.org']);

    expect(await shell('curl -s http://secret.leak.example/')).toBe(
      'An admin said no to secret.leak.example.\n',
    );
    expect(await shell('curl -sv https://www.example.org/')).toContain(
      '403 An admin said no to www.example.org.',
    );
    expect(await shell('curl -s http://idle.example/')).toContain('NETWORK idle.example');

    expect(asked).toEqual(['secret.leak.example', 'www.example.org']);
    expect(lookedUp).toEqual([]);
  });

  test("goes through the server's own proxy, whose password stays outside", async () => {
    const [{ port, seen }, proxy] = [await site(), await forwardProxy()];
    const address = proxy.url.replace('//', '//ada:s%40cret@');
    const serverEnv = { HTTPS_PROXY: address, http_proxy: address, ALL_PROXY: address, NO_PROXY: '.test' };
    const { shell } = sandbox(['*.far.example', `near.test:${port}`], serverEnv);

    const said = await shell(
      `curl -s http://a.far.example:${port}/1; curl -sp http://b.far.example:${port}/2; curl -s http://near.test:${port}/3; env`,
    );
    expect(said).not.toContain('ada');
    expect(seen).toHaveLength(3);

    const login = `Basic ${btoa('ada:s@cret')}`;
    expect(proxy.seen).toEqual([
      { line: `GET http://a.far.example:${port}/1`, login },
      { line: `CONNECT b.far.example:${port}`, login },
    ]);
  });

  test('says so when an allowed host cannot be reached', async () => {
    const { shell } = sandbox(['gone.example', 'closed.test:1']);
    expect(await shell('curl -s http://gone.example/; curl -s http://closed.test:1/')).toMatch(
      /gone.example was not found.*could not be reached.*ECONNREFUSED/s,
    );
  });

  test("lets npm, pip, git, curl and Node's fetch work unchanged", async () => {
    const served = scratch({
      'tiny/__init__.py': 'print("wheel works")',
      'simple/tiny/index.html': '<a href="/tiny-1-py3-none-any.whl">tiny</a>',
    });
    const metadata = 'printf "Metadata-Version: 2.1\\nName: tiny\\nVersion: 1\\n" > METADATA';
    const wheel = 'printf "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n" > WHEEL; touch RECORD';
    const script = `mkdir tiny-1.dist-info; (cd tiny-1.dist-info; ${metadata}; ${wheel})
      python3 -m zipfile -c tiny-1-py3-none-any.whl tiny tiny-1.dist-info; head -c 20000000 /dev/zero > big
      git init -q repo; cd repo; git -c user.name=A -c user.email=a@b.invalid commit -qm "git works" --allow-empty; git update-server-info`;
    execFileSync('/bin/sh', ['-c', script], { cwd: served, env: { PATH: '/usr/bin', HOME: served } });

    const registryPort = await npmRegistry();
    const hosts = [`npm.test:${registryPort}`];
    const { shell, workspace, asked } = sandbox(hosts);

    const secure = createSecureServer(
      ownCertificate(workspace, 'DNS:files.test'),
      ({ url = '' }, response) => {
        const path = join(served, url.replace(/\?.*/, '').replace(/\/$/, '/index.html'));
        if (existsSync(path)) createReadStream(path).pipe(response.setHeader('content-type', 'text/html'));
        else response.writeHead(404).end();
      },
    );
    const files = `files.test:${await listen(secure)}`;
    hosts.push(files);

    const said =
      await shell(`export SSL_CERT_FILE=$PWD/ca.pem PIP_CERT=ca.pem GIT_SSL_CAINFO=$PWD/ca.pem NODE_EXTRA_CA_CERTS=ca.pem
      npm install tiny --registry http://npm.test:${registryPort} && node -p 'require("tiny")'
      /usr/bin/pip3 install -q --target . -i https://${files}/simple tiny && /usr/bin/python3 -c 'import tiny'
      git clone -q https://${files}/repo/.git clone && git -C clone log --format=%s
      curl -s --cacert ca.pem https://${files}/big | wc -c
      node -e 'fetch("https://${files}/big").then((answer) => console.log("fetch", answer.status)).then(process.exit)'`);

    expect(said).toMatch(/tiny works.*wheel works.*git works.*20000000.*fetch 200/s);
    expect(asked).toEqual([]);
  });
});
