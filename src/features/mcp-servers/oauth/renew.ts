import { auth, OAuthError, refreshAuthorization } from '@modelcontextprotocol/client';
import { sleep } from '../../../base/clock.ts';
import type { Core } from '../../../core/core.ts';
import type { Remote } from '../remote.ts';
import { causeOf, unavailable } from '../source.ts';
import { type Challenge, OAuthClient, type Papers, REQUEST_TIMEOUT_MS } from './client.ts';
import { type Login, lockLogin, saveLogin } from './logins.ts';

const LEASE_MS = 2 * REQUEST_TIMEOUT_MS;
const WAIT_STEP_MS = 100;
/** Those with which an issuer refuses a token. Some, such as GitHub, do so with 200. */
const REFUSING_STATUSES = [200, 400, 401];
const PASSING_ERRORS = ['server_error', 'temporarily_unavailable', 'too_many_requests'];

export function papersOf(login: Login | undefined): Papers {
  return JSON.parse(login?.papers ?? '{}');
}

/**
 * Gives an access token other than the spent one, or nothing if a person must sign in. Of all the turns on all
 * nodes that find a token spent, one renews it and the rest take its result.
 */
export async function renew(
  core: Core,
  remote: Remote,
  spent: string | undefined,
  challenge: Challenge = {},
): Promise<string | undefined> {
  const client = new OAuthClient(core, remote, {});

  for (; ; await sleep(core.clock, WAIT_STEP_MS)) {
    const { login, turn } = await core.db.write(async (tx) => {
      const login = await lockLogin(tx, remote.loginId);
      const { tokens } = papersOf(login);

      if (tokens && tokens.access_token !== spent) return { login, turn: 'over' };
      if (!tokens && !remote.oauth?.isForClient) return { login, turn: 'over' };
      if ((login?.renewingUntil ?? 0) > tx.now) return { login, turn: 'theirs' };

      await saveLogin(tx, remote.loginId, { renewingUntil: tx.now + LEASE_MS });
      return { login, turn: 'ours' };
    });

    if (turn === 'over') return papersOf(login).tokens?.access_token;
    if (turn === 'ours') return renewAlone(core, remote, client, login, challenge);
  }
}

async function renewAlone(
  core: Core,
  remote: Remote,
  client: OAuthClient,
  before: Login | undefined,
  challenge: Challenge,
): Promise<string | undefined> {
  Object.assign(client.papers, papersOf(before));
  const save = (changes: (now: number) => Partial<Login>): Promise<void> =>
    core.db.write(async (tx) => {
      // Someone may have signed out or in meanwhile.
      const current = await lockLogin(tx, remote.loginId);
      if (current?.papers !== (before?.papers ?? null)) return;
      await saveLogin(tx, remote.loginId, { ...changes(tx.now), renewingUntil: null });
    });

  try {
    await (remote.oauth?.isForClient ? signInAsClient(client, remote, challenge) : refresh(client, remote));
  } catch (error) {
    await save(() => ({}));
    const isOurFault = remote.oauth?.isForClient || refusesNamedClient(error, remote);
    const remedy = isOurFault ? 'Check client-id= and client-secret=.' : 'Try again later.';
    throw unavailable(remote.name, `no token could be had for it (${causeOf(error)})`, remedy);
  }

  const token = client.papers.tokens?.access_token;
  await save((now) =>
    token
      ? { ...client.columnsAt(now), signedInAt: before?.signedInAt ?? now }
      : { papers: null, signedInAt: null, challenge: JSON.stringify({ scope: client.papers.scope }) },
  );
  return token;
}

async function signInAsClient(client: OAuthClient, remote: Remote, challenge: Challenge): Promise<void> {
  const { papers } = client;
  papers.scope = remote.oauth?.scope ?? challenge.scope ?? papers.scope;
  const resourceMetadataUrl = URL.parse(challenge.resourceMetadataUrl ?? '') ?? undefined;
  await auth(client, {
    serverUrl: remote.url,
    scope: papers.scope,
    resourceMetadataUrl,
    fetchFn: client.fetch,
  });
}

/** Leaves no tokens if the login has ended. An issuer that is only down throws, and costs nobody a sign-in. */
async function refresh(client: OAuthClient, remote: Remote): Promise<void> {
  const { papers } = client;
  const { discovery, tokens } = papers;
  const clientInformation = client.clientInformation();
  papers.tokens = undefined;
  if (!discovery || !clientInformation || !tokens?.refresh_token) return;

  // The library makes an OAuthError of any JSON with an "error", even a gateway's, and drops the status.
  let status = 0;
  try {
    const renewed = await refreshAuthorization(discovery.authorizationServerUrl, {
      metadata: discovery.authorizationServerMetadata,
      resource: discovery.resourceMetadata?.resource,
      clientInformation,
      refreshToken: tokens.refresh_token,
      addClientAuthentication: client.addClientAuthentication,
      async fetchFn(url, init) {
        const response = await client.fetch(url, init);
        status = response.status;
        return response;
      },
    });
    papers.tokens = { ...renewed, issuer: tokens.issuer };
  } catch (error) {
    if (!endsLogin(error, status) || refusesNamedClient(error, remote)) throw error;
  }
}

function endsLogin(error: unknown, status: number): boolean {
  if (!(error instanceof OAuthError) || PASSING_ERRORS.includes(error.code)) return false;
  return error.code === 'invalid_grant' || REFUSING_STATUSES.includes(status);
}

/** A corrected secret mends that, while a client that registered itself is replaced only by a new sign-in. */
function refusesNamedClient(error: unknown, { oauth }: Remote): boolean {
  return !!oauth?.clientId && error instanceof OAuthError && error.code === 'invalid_client';
}
