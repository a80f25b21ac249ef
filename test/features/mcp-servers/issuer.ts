import { hash, randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import type { Api } from '../../support/api.ts';
import { listen, mockMcp, sendJson } from './support.ts';

/** A client that needs no registration. */
export const NAMED_CLIENT = 'ours';

/** An MCP server behind OAuth 2.1. Its issuer checks PKCE, the redirect address and the resource, and rotates refresh tokens. */
export async function protectedMcp() {
  const mcp = await mockMcp();
  const redirects = new Map<string, string>();
  const codes = new Map<string, URLSearchParams>();

  const url = await listen(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url ?? '', url);
    const body = await text(request);
    issuer.headers.push(request.headers);

    if (pathname === `/.well-known/${issuer.document}`) {
      return sendJson(response, 200, {
        issuer: url,
        authorization_endpoint: `${url}/authorize`,
        token_endpoint: `${url}/token`,
        registration_endpoint: issuer.registers ? `${url}/register` : undefined,
        revocation_endpoint: `${url}/revoke`,
        jwks_uri: `${url}/keys`,
        subject_types_supported: ['public'],
        id_token_signing_alg_values_supported: ['RS256'],
        response_types_supported: ['code'],
        code_challenge_methods_supported: ['S256'],
      });
    }
    if (pathname === '/register') {
      const client = { ...JSON.parse(body), client_id: randomUUID() };
      redirects.set(client.client_id, client.redirect_uris[0]);
      return sendJson(response, 201, client);
    }
    const clientId = query.get('client_id') ?? '';
    if (
      pathname === '/authorize' &&
      (clientId === NAMED_CLIENT || redirects.get(clientId) === query.get('redirect_uri'))
    ) {
      const code = randomUUID();
      codes.set(code, query);
      const answer = new URLSearchParams(issuer.consents ? { code } : { error: 'access_denied' });
      answer.set('state', query.get('state') ?? '');
      return void response.writeHead(302, { location: `${query.get('redirect_uri')}?${answer}` }).end();
    }
    if (pathname !== '/token' && pathname !== '/revoke') return sendJson(response, 404, {});
    if (issuer.isDown) return void response.writeHead(503).end('Down');
    if (issuer.isSilent) return;
    if (issuer.refusal) return sendJson(response, issuer.refusal.status, { error: issuer.refusal.error });

    const form = new URLSearchParams(body);
    if (pathname === '/revoke') {
      const isNamed = request.headers.authorization === `Basic ${btoa(`${NAMED_CLIENT}:dummy-secret`)}`;
      if (!isNamed && !redirects.has(form.get('client_id') ?? '')) {
        return sendJson(response, 401, { error: 'invalid_client' });
      }
      for (const tokens of [issuer.accessTokens, issuer.refreshTokens])
        tokens.delete(form.get('token') ?? '');
      return void response.end();
    }

    if (form.has('refresh_token')) await issuer.onRefresh();
    const scope = redeem(form);
    if (scope === undefined || form.get('resource') !== mcp.url)
      return sendJson(response, 400, { error: 'invalid_grant' });

    const tokens = { access_token: `access-${randomUUID()}`, refresh_token: `refresh-${randomUUID()}` };
    issuer.accessTokens.set(tokens.access_token, scope);
    issuer.refreshTokens.set(tokens.refresh_token, scope);
    issuer.grants.push(form.get('grant_type'));
    sendJson(response, 200, { ...tokens, token_type: 'Bearer', expires_in: 3600 });
  });

  /** The scope of a code or a refresh token, each of which is good once. */
  function redeem(form: URLSearchParams) {
    const [code, token] = [form.get('code') ?? '', form.get('refresh_token') ?? ''];
    const asked = codes.get(code);
    const isProven =
      asked?.get('code_challenge') === hash('sha256', form.get('code_verifier') ?? '', 'base64url');
    const scope = isProven ? (asked?.get('scope') ?? '') : issuer.refreshTokens.get(token);
    codes.delete(code);
    issuer.refreshTokens.delete(token);
    return scope;
  }

  const issuer = {
    url,
    registers: true,
    consents: true,
    document: 'oauth-authorization-server',
    isDown: false,
    isSilent: false,
    refusal: undefined as { status: number; error: string } | undefined,
    /** What a call of a tool needs. */
    callScope: 'read',
    onRefresh: (): unknown => undefined,
    accessTokens: new Map<string, string>(),
    refreshTokens: new Map<string, string>(),
    grants: [] as unknown[],
    headers: [] as object[],
  };

  mcp.intercept = ({ url: path, method, headers }, response) => {
    if (path === '/resource') {
      sendJson(response, 200, { resource: mcp.url, authorization_servers: [url] });
      return true;
    }

    const needed = method === 'tools/call' ? issuer.callScope : 'read';
    const scope = issuer.accessTokens.get(headers.authorization?.slice('Bearer '.length) ?? '');
    if (scope?.split(' ').includes(needed)) return false;

    const error = scope === undefined ? 'invalid_token' : 'insufficient_scope';
    const challenge = `Bearer error="${error}", scope="${needed}", resource_metadata="${mcp.origin}/resource"`;
    sendJson(response, scope === undefined ? 401 : 403, { error }, { 'www-authenticate': challenge });
    return true;
  };
  return { mcp, issuer };
}

/** Consents as a browser would, and gives the address that it is sent back to. */
export async function consent(url: string) {
  return (await fetch(url, { redirect: 'manual' })).headers.get('location') ?? '';
}

export async function serverNamed(api: Api, name: string) {
  return (await api.get('mcp-servers')).items.find((server: { name: string }) => server.name === name);
}

export async function beginSignIn(api: Api, name: string) {
  return consent((await api.post(`mcp-servers/${(await serverNamed(api, name)).id}/login`)).url);
}

export const visit = (url: string) => fetch(url, { headers: { accept: 'text/html' } });

export async function signIn(api: Api, name = 'cal') {
  return (await visit(await beginSignIn(api, name))).text();
}
