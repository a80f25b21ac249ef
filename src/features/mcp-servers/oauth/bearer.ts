import {
  type AuthProvider,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type InsufficientScopeError,
} from '@modelcontextprotocol/client';
import { Fault } from '../../../base/errors.ts';
import { clip } from '../../../base/text.ts';
import type { Core } from '../../../core/core.ts';
import type { Remote } from '../remote.ts';
import { unavailable } from '../source.ts';
import type { Challenge } from './client.ts';
import { findLogin, lockLogin, saveLogin } from './logins.ts';
import { papersOf, renew } from './renew.ts';

export function challengeOf(response: Response): Challenge {
  const { scope, resourceMetadataUrl } = extractWWWAuthenticateParams(response);
  return { scope, resourceMetadataUrl: resourceMetadataUrl?.href };
}

/** Gives each request the stored token, read anew so that a sign-in or a sign-out counts at once on every node. */
export class Bearer implements AuthProvider {
  /** The last two that were sent, newest first. The redactor never forgets, and so is not taught a token an hour. */
  #sent: string[] = [];

  constructor(
    private readonly core: Core,
    private readonly remote: Remote,
  ) {}

  async token(): Promise<string | undefined> {
    const { core, remote } = this;
    const login = await findLogin(core.db, remote.loginId);
    const stored = papersOf(login).tokens?.access_token;
    const isExpired = stored && (login?.expiresAt ?? Infinity) <= core.db.now();

    const token = isExpired ? await renew(core, remote, stored) : stored;
    if (token && token !== this.#sent[0]) this.#sent = [token, ...this.#sent].slice(0, 2);
    return token;
  }

  async onUnauthorized({ response }: { response: Response }): Promise<void> {
    const challenge = challengeOf(response);
    if (await renew(this.core, this.remote, this.#sent[0], challenge)) return;

    await this.#note(challenge);
    const hasHeaders = Object.keys(this.remote.headers).length > 0;
    throw this.#signInNeeded(hasHeaders ? 'refuses its headers, or needs a sign-in' : 'needs a sign-in');
  }

  /** Remembers the further scope for the next sign-in, which only a person can give. */
  async noteShortfall({ requiredScope, resourceMetadataUrl }: InsufficientScopeError): Promise<Fault> {
    const lack = `needs more rights than it was given (${clip(requiredScope ?? 'it does not say which', 200)})`;
    if (this.remote.oauth?.isForClient) {
      return unavailable(
        this.remote.name,
        `it ${lack}`,
        'Name them with scope=, and sign it out in Settings.',
      );
    }

    await this.#note({ scope: requiredScope, resourceMetadataUrl: resourceMetadataUrl?.href });
    return this.#signInNeeded(lack);
  }

  blank(text: string): string {
    return this.#sent.reduce((rest, token) => rest.replaceAll(token, '[secret]'), text);
  }

  #note(challenge: Challenge): Promise<void> {
    const { loginId } = this.remote;
    return this.core.db.write(async (tx) => {
      const earlier: Challenge = JSON.parse((await lockLogin(tx, loginId))?.challenge ?? '{}');
      const scope = computeScopeUnion(earlier.scope, challenge.scope);
      await saveLogin(tx, loginId, { challenge: JSON.stringify({ ...challenge, scope }) });
    });
  }

  #signInNeeded(cause: string): Fault {
    const { name } = this.remote;
    const remedy = `An admin can sign in under Settings, Connections, or with "retinue connect ${name}".`;
    return new Fault('unavailable', 'mcp_sign_in_needed', `The MCP server "${name}" ${cause}. ${remedy}`);
  }
}
