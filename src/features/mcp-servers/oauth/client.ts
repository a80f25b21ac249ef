import { createPrivateKey, type KeyObject } from 'node:crypto';
import {
  createPrivateKeyJwtAuth,
  type FetchLike,
  type OAuthClientMetadata,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import { isLocalHost } from '../../../base/address.ts';
import { SECOND_MS } from '../../../base/clock.ts';
import type { Core } from '../../../core/core.ts';
import type { Remote } from '../remote.ts';
import { unavailable } from '../source.ts';
import type { Login } from './logins.ts';

export const REQUEST_TIMEOUT_MS = 30 * SECOND_MS;

/** All that the library asks to have kept between the steps of OAuth. */
export interface Papers {
  discovery?: OAuthDiscoveryState;
  /** From dynamic registration. A client that the book names is never stored. */
  client?: StoredOAuthClientInformation;
  redirectUrl?: string;
  verifier?: string;
  /** What was asked for, since an issuer need not say what it granted. */
  scope?: string;
  tokens?: StoredOAuthTokens;
}

/** What a server asked for when it refused a request. */
export interface Challenge {
  scope?: string;
  resourceMetadataUrl?: string;
}

/** Retinue as an OAuth client, for one step. It changes only its `papers`, which the caller then stores. */
export class OAuthClient implements OAuthClientProvider {
  /** Where to send the person, once the library has said. */
  authorizationUrl: URL | undefined;
  readonly addClientAuthentication: OAuthClientProvider['addClientAuthentication'];
  readonly sdkLogger: OAuthClientProvider['sdkLogger'];

  constructor(
    private readonly core: Core,
    private readonly remote: Remote,
    readonly papers: Papers,
    private readonly nonce = '',
  ) {
    this.sdkLogger = { warn: (message: string) => core.log.debug(message) };

    const { clientId, clientSecret } = remote.oauth ?? {};
    if (clientId && clientSecret?.startsWith('-----BEGIN')) {
      const key = privateKeyOf(remote.name, clientSecret);
      this.addClientAuthentication = createPrivateKeyJwtAuth({
        issuer: clientId,
        subject: clientId,
        privateKey: String(key.export({ type: 'pkcs8', format: 'pem' })),
        alg: key.asymmetricKeyType === 'ec' ? 'ES256' : 'RS256',
      });
    }
  }

  /** With none of the book's headers, which are for the MCP server alone. */
  readonly fetch: FetchLike = async (url, init) => {
    // The addresses are of the server's choosing.
    if (isLocalHost(new URL(url).hostname) && !this.#isServerLocal) {
      throw new Error('it names a private address for signing in');
    }
    return this.core.outbound.fetch(url, {
      ...init,
      signal: init?.signal ?? AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    });
  };

  get #isServerLocal(): boolean {
    return isLocalHost(new URL(this.remote.url).hostname);
  }

  get redirectUrl(): string | undefined {
    return this.papers.redirectUrl;
  }

  get clientMetadata(): OAuthClientMetadata {
    const { redirectUrl } = this;
    return {
      client_name: 'Retinue',
      redirect_uris: redirectUrl ? [redirectUrl] : [],
      grant_types: redirectUrl ? ['authorization_code', 'refresh_token'] : ['client_credentials'],
      response_types: ['code'],
    };
  }

  /** The columns of a login that holds the tokens just obtained. */
  columnsAt(now: number): Partial<Login> {
    const seconds = this.papers.tokens?.expires_in;
    return {
      papers: JSON.stringify({ ...this.papers, verifier: undefined }),
      expiresAt: seconds ? now + Math.round(seconds * SECOND_MS) : null,
      renewingUntil: null,
    };
  }

  state(): string {
    return this.nonce;
  }

  clientInformation(context?: { issuer: string }): StoredOAuthClientInformation | undefined {
    const { clientId, clientSecret } = this.remote.oauth ?? {};
    if (!clientId) return this.papers.client;

    const secret = clientSecret && !this.addClientAuthentication ? clientSecret : undefined;
    return { client_id: clientId, client_secret: secret, issuer: context?.issuer };
  }

  saveClientInformation(client: StoredOAuthClientInformation): void {
    this.papers.client = client;
  }

  tokens(): StoredOAuthTokens | undefined {
    return this.papers.tokens;
  }

  saveTokens(tokens: StoredOAuthTokens): void {
    this.papers.tokens = tokens;
  }

  discoveryState(): OAuthDiscoveryState | undefined {
    return this.papers.discovery;
  }

  saveDiscoveryState(discovery: OAuthDiscoveryState): void {
    this.papers.discovery = discovery;
  }

  codeVerifier(): string {
    return this.papers.verifier ?? '';
  }

  saveCodeVerifier(verifier: string): void {
    this.papers.verifier = verifier;
  }

  redirectToAuthorization(url: URL): void {
    this.authorizationUrl = url;
  }

  prepareTokenRequest(scope?: string): URLSearchParams | undefined {
    if (this.redirectUrl) return undefined;
    return new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) });
  }
}

function privateKeyOf(name: string, pem: string): KeyObject {
  try {
    return createPrivateKey(pem);
  } catch {
    throw unavailable(
      name,
      'its client-secret= is no readable private key',
      'Give all of it, with no passphrase.',
    );
  }
}
