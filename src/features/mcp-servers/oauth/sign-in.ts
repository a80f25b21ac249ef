import { auth, computeScopeUnion } from '@modelcontextprotocol/client';
import { MINUTE_MS } from '../../../base/clock.ts';
import { Fault } from '../../../base/errors.ts';
import { clip } from '../../../base/text.ts';
import { isUrl } from '../../../book/references.ts';
import type { Core } from '../../../core/core.ts';
import { hashOf, newSecret } from '../../../core/people/credentials.ts';
import { changed } from '../../../core/subjects.ts';
import { Link } from '../link.ts';
import { mayUseOAuth, type Remote } from '../remote.ts';
import { remoteSource } from '../remote-source.ts';
import { waysTo } from '../remote-ways.ts';
import { causeOf } from '../source.ts';
import { authorize } from './authorize.ts';
import { challengeOf } from './bearer.ts';
import { type Challenge, OAuthClient } from './client.ts';
import { findLogin, type Login, lockLogin, saveLogin, takePending } from './logins.ts';
import { papersOf } from './renew.ts';

const PENDING_MS = 15 * MINUTE_MS;

/** Gives the address at which a person consents. The login that there is keeps working until they have. */
export async function beginSignIn(
  core: Core,
  remote: Remote,
  redirectUrl: string,
  signal: AbortSignal,
): Promise<string> {
  if (!mayUseOAuth(remote) || remote.oauth?.isForClient) {
    const message = `The MCP server "${remote.name}" has its credentials in its book, so nobody signs in to it.`;
    throw new Fault('conflict', 'no_sign_in', message);
  }

  const login = await findLogin(core.db, remote.loginId);
  const noted: Challenge = JSON.parse(login?.challenge ?? '{}');
  const fresh = await askWithNoToken(core, remote, signal);
  const scope = remote.oauth?.scope ?? computeScopeUnion(fresh.scope, papersOf(login).scope, noted.scope);
  const resourceMetadataUrl =
    URL.parse(fresh.resourceMetadataUrl ?? noted.resourceMetadataUrl ?? '') ?? undefined;

  const state = newSecret();
  const client = new OAuthClient(core, remote, { redirectUrl }, state);
  await authorize(client, { serverUrl: remote.url, scope, resourceMetadataUrl }).catch((error) => {
    const remedy = remote.oauth?.clientId
      ? 'Check the USE MCP line.'
      : `If it does not register clients by itself, register one with the redirect address ${redirectUrl} and give client-id=. If it takes a token, give header=.`;
    throw refusal(core, remote, causeOf(error), remedy);
  });

  const url = client.authorizationUrl;
  if (!url || !isUrl(url.href))
    throw refusal(core, remote, 'it names no web page for it', 'Tell its makers.');

  const pendingPapers = JSON.stringify({
    ...client.papers,
    scope: url.searchParams.get('scope') ?? undefined,
  });
  await core.db.write((tx) =>
    saveLogin(tx, remote.loginId, {
      pendingHash: hashOf(state),
      pendingPapers,
      pendingUntil: tx.now + PENDING_MS,
    }),
  );
  return url.href;
}

/** What the issuer sends back with the person. */
interface Callback {
  state: string;
  code?: string;
  iss?: string;
  error?: string;
}

/** Needs no credential of ours, since `state` is one. Gives the server that is now signed in to. */
export async function finishSignIn(core: Core, remotes: Remote[], callback: Callback): Promise<Remote> {
  const pending = await core.db.write((tx) => takePending(tx, hashOf(callback.state)));
  const remote = remotes.find(({ loginId }) => loginId === pending?.id);
  if (!remote || !pending?.pendingPapers) {
    throw new Fault(
      'unauthenticated',
      'unknown_sign_in',
      'This sign-in is unknown, used or too old. Begin it again.',
    );
  }

  const end = (changes: (now: number) => Partial<Login>): Promise<void> =>
    core.db.write(async (tx) => {
      const current = await lockLogin(tx, remote.loginId);
      // Another sign-in may have begun meanwhile.
      const over = current?.pendingHash ? {} : { pendingPapers: null, pendingUntil: null };
      await saveLogin(tx, remote.loginId, { id: remote.loginId, ...over, ...changes(tx.now) });
      tx.publish(changed('server'), undefined);
    });

  const client = new OAuthClient(core, remote, JSON.parse(pending.pendingPapers));
  try {
    const { code, iss, error = 'no code' } = callback;
    if (!code) throw new Error(`the answer was "${error}"`);
    await auth(client, { serverUrl: remote.url, authorizationCode: code, iss, fetchFn: client.fetch });
  } catch (error) {
    await end(() => ({}));
    throw refusal(core, remote, causeOf(error), 'Begin it again.');
  }

  await end((now) => ({ ...client.columnsAt(now), signedInAt: now, challenge: null }));
  return remote;
}

/** A server says where and for what to sign in when it refuses a request. Some refuse only calls, and say nothing here. */
async function askWithNoToken(core: Core, remote: Remote, signal: AbortSignal): Promise<Challenge> {
  let challenge: Challenge = {};
  const ways = waysTo(core, remote, {
    token: async () => undefined,
    async onUnauthorized({ response }) {
      challenge = challengeOf(response);
      throw new Fault('unavailable', 'mcp_sign_in_needed', 'It needs a sign-in.');
    },
  });

  const link = new Link({ ...remoteSource(core, remote), ways }, core.clock);
  // If it is down, the next step says so.
  await link.list(signal).catch(() => {});
  await link.close();
  return challenge;
}

function refusal({ harnesses }: Core, { name }: Remote, cause: string, remedy: string): Fault {
  const reason = clip(harnesses.host.redactor.error(cause), 300);
  return new Fault(
    'conflict',
    'mcp_sign_in_failed',
    `Signing in to the MCP server "${name}" failed (${reason}). ${remedy}`,
  );
}
