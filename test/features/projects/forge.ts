import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer, json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { scratch } from '../../support/scratch.ts';
import { git } from './rig.ts';

export const TOKEN = 'forge-token-0123456789';

interface Pull {
  html_url: string;
  title: string;
  body: string;
  head: { ref: string; repo: { id: number } };
  base: { ref: string; repo: { id: number } };
}

const SHAPES = {
  GitHub: {
    api: '/api/v3',
    page: 'pull',
    env: (url: string) => ({ GITHUB_SERVER_URL: url, GITHUB_TOKEN: TOKEN }),
    exists: (head: string) => ({
      status: 422,
      message: 'Validation Failed',
      errors: [
        {
          resource: 'PullRequest',
          code: 'custom',
          message: `A pull request already exists for dana:${head}.`,
        },
      ],
    }),
  },
  Gitea: {
    api: '/api/v1',
    page: 'pulls',
    env: (url: string) => ({ GITEA_URL: url, GITEA_TOKEN: TOKEN }),
    exists: () => ({ status: 409, message: 'pull request already exists for these targets' }),
  },
};

/** The private repository dana/app on a forge, with git's own HTTP server and that forge's API for pull requests. */
export async function mockForge(kind: keyof typeof SHAPES) {
  const shape = SHAPES[kind];
  const root = scratch();
  const bare = join(root, 'dana/app.git');
  git(root, 'init', '--quiet', '--bare', '--initial-branch', 'main', bare);

  async function answer(
    request: IncomingMessage,
    { pathname, searchParams }: URL,
  ): Promise<[number, unknown]> {
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return [401, { message: 'Bad credentials' }];
    if (!request.headers['user-agent']) return [403, { message: 'A User-Agent is required' }];
    if (pathname !== `${shape.api}/repos/dana/app/pulls`) return [404, { message: 'Not Found' }];
    if (forge.isDown) return [503, { message: 'Unavailable' }];

    if (request.method === 'GET') {
      const head = kind === 'GitHub' && searchParams.get('head');
      const found = forge.pulls.filter((pull) => !head || head === `dana:${pull.head.ref}`);
      return [200, searchParams.get('page') === '1' ? found : []];
    }

    const { title, body, head, base } = (await json(request)) as Record<
      'title' | 'body' | 'head' | 'base',
      string
    >;
    if (!title || ![head, base].every((name) => git(bare, 'branch', '--list', name))) {
      return [422, { message: 'Validation Failed' }];
    }
    if (forge.pulls.some((pull) => pull.head.ref === head)) {
      const { status, ...complaint } = shape.exists(head);
      return [status, complaint];
    }
    const address = `${url}/dana/app/${shape.page}/${forge.pulls.length + 1}`;
    const repo = { id: 1 };
    forge.pulls.push({
      html_url: address,
      title,
      body,
      head: { ref: head, repo },
      base: { ref: base, repo },
    });
    return [201, forge.pulls.at(-1)];
  }

  const server = createServer(async (request, response) => {
    const address = new URL(request.url ?? '', url);
    if (address.pathname.startsWith('/dana/')) return serveGit(root, address, request, response);

    const [status, body] = await answer(request, address);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());

  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const forge = {
    url,
    bare,
    env: shape.env(url),
    pulls: [] as Pull[],
    isDown: false,
    /** Makes it the origin of a repository, with that one's main branch. */
    adopt(repository: string) {
      git(repository, 'remote', 'add', 'origin', `${url}/dana/app.git`);
      git(repository, 'push', '--quiet', bare, 'main');
    },
  };
  return forge;
}

async function serveGit(root: string, url: URL, request: IncomingMessage, response: ServerResponse) {
  const { authorization = '', ...headers } = request.headers;
  if (!Buffer.from(authorization.replace('Basic ', ''), 'base64').toString().endsWith(`:${TOKEN}`)) {
    return response.writeHead(401, { 'www-authenticate': 'Basic realm="forge"' }).end();
  }

  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: '1',
    GIT_PROTOCOL: String(headers['git-protocol'] ?? ''),
    REMOTE_USER: 'dana',
    PATH_INFO: url.pathname,
    QUERY_STRING: url.search.slice(1),
    REQUEST_METHOD: request.method,
    CONTENT_TYPE: headers['content-type'],
  };
  const backend = spawn('git', ['http-backend'], { env });
  request.pipe(backend.stdin).on('error', () => {});

  const output = await buffer(backend.stdout);
  const end = output.indexOf('\r\n\r\n');
  const type = /^Content-Type: (.*)$/m.exec(output.subarray(0, end).toString())?.[1] ?? '';
  return response.writeHead(200, { 'content-type': type }).end(output.subarray(end + 4));
}
