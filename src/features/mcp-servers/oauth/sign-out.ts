import {
  assertSecureTokenEndpoint,
  buildDiscoveryUrls,
  selectClientAuthMethod,
} from '@modelcontextprotocol/client';
import * as z from 'zod';
import { basicAuth } from '../../../base/basic-auth.ts';
import { SECOND_MS } from '../../../base/clock.ts';
import type { Core } from '../../../core/core.ts';
import type { Remote } from '../remote.ts';
import { causeOf } from '../source.ts';
import { OAuthClient } from './client.ts';
import { deleteLogin, lockLogin } from './logins.ts';
import { papersOf } from './renew.ts';

/** For all the requests together, since a person is waiting. */
const REVOKE_TIMEOUT_MS = 5 * SECOND_MS;

const Revocation = z.object({
  revocation_endpoint: z.string(),
  revocation_endpoint_auth_methods_supported: z.array(z.string()).optional(),
});
type Revocation = z.infer<typeof Revocation>;

/** Forgets the tokens whatever the issuer does, and then asks it to revoke them, since backups hold copies. */
export async function signOut(core: Core, remote: Remote): Promise<void> {
  const login = await core.db.write(async (tx) => {
    const login = await lockLogin(tx, remote.loginId);
    await deleteLogin(tx, remote.loginId);
    return login;
  });

  try {
    await revoke(new OAuthClient(core, remote, papersOf(login)), AbortSignal.timeout(REVOKE_TIMEOUT_MS));
  } catch (error) {
    core.log.warn(
      `The tokens of the MCP server "${remote.name}" are deleted, but could not be revoked (${causeOf(error)}). Withdraw Retinue's access at the service.`,
    );
  }
}

/** RFC 7009, which the library does not speak. */
async function revoke(client: OAuthClient, signal: AbortSignal): Promise<void> {
  const { tokens } = client.papers;
  const revocation = tokens && (await findRevocation(client, signal));
  if (!revocation) return;

  const url = assertSecureTokenEndpoint(revocation.revocation_endpoint);
  for (const kind of ['refresh_token', 'access_token'] as const) {
    const token = tokens[kind];
    if (!token) continue;

    const headers = new Headers();
    const body = new URLSearchParams({ token, token_type_hint: kind });
    await authenticate(client, revocation, headers, body);

    const response = await client.fetch(url, { method: 'POST', headers, body, redirect: 'error', signal });
    await response.body?.cancel();
    // An issuer need revoke only refresh tokens, and may have ended the access token with its own.
    const isNeeded = kind === 'refresh_token' || !tokens.refresh_token;
    if (!response.ok && isNeeded) throw new Error(`the issuer answered ${response.status}`);
  }
}

async function findRevocation(client: OAuthClient, signal: AbortSignal): Promise<Revocation | undefined> {
  const { discovery } = client.papers;
  const stored = Revocation.safeParse(discovery?.authorizationServerMetadata).data;
  if (stored || !discovery) return stored;

  // The library drops these fields from the metadata of OpenID Connect.
  for (const { url, type } of buildDiscoveryUrls(discovery.authorizationServerUrl)) {
    if (type !== 'oidc') continue;
    const response = await client.fetch(url, { redirect: 'manual', signal });
    if (response.ok) return Revocation.safeParse(await response.json()).data;
    await response.body?.cancel();
  }
  return undefined;
}

/** As at the token endpoint, unless the issuer lists other methods for this one. */
async function authenticate(
  client: OAuthClient,
  revocation: Revocation,
  headers: Headers,
  body: URLSearchParams,
): Promise<void> {
  const metadata = client.papers.discovery?.authorizationServerMetadata;
  if (client.addClientAuthentication) {
    return client.addClientAuthentication(headers, body, revocation.revocation_endpoint, metadata);
  }

  const information = client.clientInformation();
  if (!information) return;

  const { client_id, client_secret = '' } = information;
  const methods =
    revocation.revocation_endpoint_auth_methods_supported ?? metadata?.token_endpoint_auth_methods_supported;
  const method = selectClientAuthMethod(information, methods ?? []);

  if (method === 'client_secret_basic')
    headers.set('authorization', basicAuth(`${client_id}:${client_secret}`));
  else body.set('client_id', client_id);
  if (method === 'client_secret_post') body.set('client_secret', client_secret);
}
