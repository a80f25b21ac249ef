import * as z from 'zod';
import { basicAuth } from '../../../base/basic-auth.ts';
import { SECOND_MS } from '../../../base/clock.ts';
import { Fault } from '../../../base/errors.ts';
import type { Outbound } from '../../../base/outbound.ts';
import { clip } from '../../../base/text.ts';
import type { Environment } from '../../../process/environment.ts';

/** A repository on GitHub or Gitea, whose APIs are alike in all that we ask of them. */
export interface Forge {
  kind: 'GitHub' | 'Gitea';
  owner: string;
  gitUrl: string;
  pullsUrl: string;
  variable: string;
  token: string;
}

interface PullRequest {
  head: string;
  base: string;
  title: string;
  body: string;
}

const TIMEOUT_MS = 15 * SECOND_MS;
const MAX_PAGES = 40;
const Pull = z.object({
  html_url: z.url({ protocol: /^https?$/ }),
  head: z.object({ ref: z.string(), repo: z.object({ id: z.number() }).nullish() }),
  base: z.object({ ref: z.string(), repo: z.object({ id: z.number() }).nullish() }),
});
const Complaint = z.object({
  message: z.string(),
  errors: z.array(z.object({ message: z.string() })).catch([]),
});

/** A token goes only to the server that it was configured for, whatever a repository's address says. */
export function forgeOf(address: string, env: Environment): Forge {
  const remote = parse(address.replace(/^([\w.-]+@[\w.-]+):\/?/, 'ssh://$1/'));
  const servers = [
    { kind: 'Gitea', url: parse(env.GITEA_URL), variables: ['GITEA_TOKEN'] },
    {
      kind: 'GitHub',
      url: parse(env.GITHUB_SERVER_URL || 'https://github.com'),
      variables: ['GITHUB_TOKEN', 'GH_TOKEN'],
    },
  ] as const;
  // SSH has a port of its own.
  const part = remote?.protocol.startsWith('http') ? 'host' : 'hostname';
  const server = servers.find(({ url }) => url && url[part] === remote?.[part]);
  const [, owner, name] = /([^/]+)\/([^/]+?)(?:\.git)?\/?$/.exec(remote?.pathname ?? '') ?? [];
  if (!server?.url || !owner || !name) {
    const message = `The repository is ${remote?.host ? `on ${remote.host}, which is not` : 'not on'} a known forge. For Gitea, set GITEA_URL and GITEA_TOKEN in .env, and for GitHub Enterprise, GITHUB_SERVER_URL and GITHUB_TOKEN.`;
    throw new Fault('conflict', 'unknown_forge', message);
  }

  const { kind, url, variables } = server;
  const variable = variables.find((it) => env[it]) ?? variables[0];
  const token = env[variable];
  if (!token) {
    throw new Fault(
      'conflict',
      'no_forge_token',
      `Publishing needs a token for ${kind}. Set ${variable} in .env.`,
    );
  }

  const root = url.origin + url.pathname.replace(/\/$/, '');
  const api =
    url.host === 'github.com' ? 'https://api.github.com' : `${root}/api/${kind === 'Gitea' ? 'v1' : 'v3'}`;
  const pullsUrl = `${api}/repos/${owner}/${name}/pulls`;
  return { kind, owner, gitUrl: `${root}/${owner}/${name}.git`, pullsUrl, variable, token };
}

function parse(url: string | undefined): URL | undefined {
  return url && URL.canParse(url) ? new URL(url) : undefined;
}

/** Has git send the token in a header. In its arguments, any process could read it. */
export function gitEnvironmentOf({ gitUrl, token }: Forge): Environment {
  const settings = [
    [`http.${gitUrl}.extraHeader`, `Authorization: ${basicAuth(`x-access-token:${token}`)}`],
    ['http.followRedirects', 'false'],
    ['credential.helper', ''],
  ];
  const entries = settings.flatMap(([key, value], at) => [
    [`GIT_CONFIG_KEY_${at}`, key],
    [`GIT_CONFIG_VALUE_${at}`, value],
  ]);
  return { GIT_CONFIG_COUNT: String(settings.length), ...Object.fromEntries(entries) };
}

export function refusedToken({ kind, variable }: Forge): Fault {
  const message = `${kind} refused the token in ${variable}, or has no such repository. The token must be allowed to push and to open pull requests.`;
  return new Fault('forbidden', 'forge_refused', message);
}

/** Opens a pull request, or finds the one that is open. Returns its address. */
export async function openPullRequest(
  outbound: Outbound,
  forge: Forge,
  pull: PullRequest,
  signal: AbortSignal,
): Promise<string> {
  const request = (query: string, body?: object): Promise<Response> =>
    outbound.fetch(new URL(forge.pullsUrl + query), {
      method: body ? 'POST' : 'GET',
      headers: {
        authorization: `Bearer ${forge.token}`,
        accept: 'application/json',
        'content-type': 'application/json',
        'user-agent': 'Retinue',
      },
      body: body && JSON.stringify(body),
      redirect: 'manual',
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });

  const created = await request('', pull);
  if (created.ok) return Pull.parse(await created.json()).html_url;

  // Gitea answers 409 if there is one, and GitHub 422. Only GitHub can filter by the branch.
  const refusal = await faultOf(forge, created);
  const filter =
    forge.kind === 'GitHub' ? `head=${encodeURIComponent(`${forge.owner}:${pull.head}`)}` : 'limit=50';
  for (let page = 1; [409, 422].includes(created.status) && page <= MAX_PAGES; page++) {
    const listed = await request(`?state=open&${filter}&page=${page}`);
    if (!listed.ok) throw await faultOf(forge, listed);

    const pulls = z.array(Pull).parse(await listed.json());
    const open = pulls.find(
      ({ head, base }) => head.ref === pull.head && base.ref === pull.base && head.repo?.id === base.repo?.id,
    );
    if (open) return open.html_url;
    if (pulls.length === 0) break;
  }
  throw refusal;
}

/** Only one of the kind `unavailable` is worth another try. */
async function faultOf(forge: Forge, response: Response): Promise<Fault> {
  const { status, headers } = response;
  const { data } = Complaint.safeParse(await response.json().catch(() => null));
  const isLimited =
    status === 429 || headers.has('retry-after') || headers.get('x-ratelimit-remaining') === '0';
  if (!isLimited && (status === 401 || status === 403)) return refusedToken(forge);

  const said = data ? [data, ...data.errors].map(({ message }) => message).join(': ') : '';
  const message = `${forge.kind} answered ${status}. ${clip(said.replaceAll(forge.token, '…'), 300)}`.trim();
  // Gitea may not know of a branch for a moment after it was pushed.
  const mayPass = isLimited || status === 404 || status >= 500;
  return new Fault(mayPass ? 'unavailable' : 'conflict', 'forge_refused', message);
}
