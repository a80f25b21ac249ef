import { hash, randomBytes } from 'node:crypto';
import { DAY_MS, HOUR_MS } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import type { Database, Tx } from '../../db/database.ts';
import { topic } from '../../db/signals.ts';
import { firstAdmin, USER_COLUMNS, type User } from './users.ts';

type CredentialKind = 'key' | 'session' | 'link';

declare module '../../db/tables.ts' {
  interface Tables {
    credentials: {
      /** A secret has 256 random bits, so a quick hash protects it as well as a slow one would. */
      hash: string;
      id: string;
      kind: CredentialKind;
      userId: string;
      label: string | null;
      createdAt: number;
      expiresAt: number | null;
    };
  }
}

/** Some key or session was revoked, or some user lost a role. */
export const accessRevoked = topic('access-revoked');

export const REVOKED = new Fault(
  'unauthenticated',
  'access_revoked',
  'The access that this request came with was revoked. Sign in again, or ask an admin for a key.',
);

export const LIFETIME_MS = { key: null, session: 30 * DAY_MS, link: HOUR_MS } as const;

/** The prefix lets a log, or a secret scanner, recognise one. */
export function newSecret(): string {
  return `rtn_${randomBytes(32).toString('base64url')}`;
}

export function hashOf(secret: string): string {
  return hash('sha256', secret, 'base64url');
}

/** A browser keeps a session's secret in two places. The cookie begins with the session's id. */
export function halvesOf(secret: string): { cookie: string; proof: string } {
  const end = secret.lastIndexOf('.');
  return { cookie: secret.slice(0, end), proof: secret.slice(end + 1) };
}

/** Only the hash is stored: this is the one time that the secret is seen. */
export async function issueCredential(
  tx: Tx,
  { kind, userId, label = null }: { kind: CredentialKind; userId: string; label?: string | null },
): Promise<{ id: string; secret: string }> {
  const [id, lifetimeMs] = [newId(), LIFETIME_MS[kind]];
  const secret = kind === 'session' ? [id, newSecret(), newSecret()].join('.') : newSecret();
  const expiresAt = lifetimeMs && tx.now + lifetimeMs;

  await tx.sql.deleteFrom('credentials').where('expiresAt', '<', tx.now).execute();
  await tx.sql
    .insertInto('credentials')
    .values({ hash: hashOf(secret), id, kind, userId, label, createdAt: tx.now, expiresAt })
    .execute();
  return { id, secret };
}

export async function issueSignInLink(db: Database, baseUrl: string, userId: string): Promise<string> {
  const { secret } = await db.write((tx) => issueCredential(tx, { kind: 'link', userId }));
  return `${baseUrl}/sign-in?token=${secret}`;
}

/** Trades a link's secret, once, for a session's. */
export async function redeemLink(tx: Tx, secret: string): Promise<string | undefined> {
  const link = await tx.sql
    .deleteFrom('credentials')
    .where('hash', '=', hashOf(secret))
    .where('kind', '=', 'link')
    .where('expiresAt', '>', tx.now)
    .returning('userId')
    .executeTakeFirst();
  return link && (await issueCredential(tx, { kind: 'session', userId: link.userId })).secret;
}

/** Finds whose a key or a session is. */
export class Authenticator {
  readonly #adminHashes: Set<string>;

  /** `adminKeys` are never stored, so they end with the process or with their variable. */
  constructor(
    private readonly db: Database,
    adminKeys: string[],
  ) {
    this.#adminHashes = new Set(adminKeys.map(hashOf));
  }

  async userOf(secret: string): Promise<User | undefined> {
    const hashed = hashOf(secret);
    if (this.#adminHashes.has(hashed)) return firstAdmin(this.db);

    const found = await this.db.sql
      .selectFrom('credentials')
      .innerJoin('users', 'users.id', 'userId')
      .select([...USER_COLUMNS, 'kind', 'credentials.id as credentialId'])
      .where('hash', '=', hashed)
      .where('kind', '!=', 'link')
      .where((eb) => eb('expiresAt', 'is', null).or('expiresAt', '>', this.db.now()))
      .executeTakeFirst();
    if (!found) return undefined;

    const { kind, credentialId, ...user } = found;
    if (kind === 'key') return { ...user, keyId: credentialId };

    // A session of release 0.1 was whole in its cookie.
    return secret.startsWith(`${credentialId}.`) ? user : undefined;
  }

  /** Whether a cookie names a session that still lasts. That proves nothing, and only decides which page to show. */
  async namesSession(cookie: string): Promise<boolean> {
    const found = await this.db.sql
      .selectFrom('credentials')
      .select('id')
      .where('id', '=', /^[\w-]*/.exec(cookie)?.[0] ?? '')
      .where('kind', '=', 'session')
      .where('expiresAt', '>', this.db.now())
      .executeTakeFirst();
    return found !== undefined;
  }
}
