import { auth, discoverOAuthServerInfo, IssuerMismatchError } from '@modelcontextprotocol/client';
import type { OAuthClient } from './client.ts';

interface Request {
  serverUrl: string;
  scope: string | undefined;
  resourceMetadataUrl: URL | undefined;
}

/**
 * The library's first step, from discovery to the address for consent. It refuses metadata whose issuer is not
 * exactly where it was found. But a server of revision 2025-03-26 is its own issuer, and must keep that metadata at
 * its root whatever its path. That alone is let through: it claims to be nobody but itself.
 */
export async function authorize(client: OAuthClient, request: Request): Promise<void> {
  const { serverUrl, resourceMetadataUrl } = request;
  const fetchFn = client.fetch;

  try {
    await auth(client, { ...request, fetchFn });
  } catch (error) {
    if (!(error instanceof IssuerMismatchError)) throw error;

    const found = await discoverOAuthServerInfo(serverUrl, {
      resourceMetadataUrl,
      fetchFn,
      skipIssuerMetadataValidation: true,
    });
    const issuer = URL.parse(found.authorizationServerMetadata?.issuer ?? '');
    if (found.resourceMetadata || issuer?.origin !== new URL(serverUrl).origin) throw error;

    client.saveDiscoveryState(found);
    await auth(client, { ...request, fetchFn });
  }
}
