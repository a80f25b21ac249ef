import { type Expression, type SqlBool, sql } from 'kysely';
import { SECOND_MS } from '../../base/clock.ts';
import type { Database } from '../../db/database.ts';
import { prepared } from '../../db/prepared.ts';
import { reconnected } from '../../db/signals.ts';
import { usageBooked } from './ledger.ts';

export interface Sum {
  tokens: number;
  dollars: number;
}

/** A call is booked within moments, so the ledger seldom gains an entry older than this. */
const SETTLED_AFTER_MS = 10 * SECOND_MS;
const MOST_KEPT = 10_000;

export const TOKENS = sql<number>`"freshTokens" + "cachedTokens" + "outputTokens"`;

type Params = { id: string; from: number; settledBefore: number; to: number };
type Row = Record<'tokens' | 'dollars' | 'settledTokens' | 'settledDollars', number | null>;

function summing(
  scope: (id: string) => Expression<SqlBool>,
): (db: Database, params: Params) => Promise<Row[]> {
  return prepared((builder, { id, from, settledBefore, to }: Params) =>
    builder
      .selectFrom('spend')
      .select(({ fn }) => [
        fn.sum<number | null>(TOKENS).as('tokens'),
        fn.sum<number | null>('costUsd').as('dollars'),
        fn.sum<number | null>(TOKENS).filterWhere('at', '<', settledBefore).as('settledTokens'),
        fn.sum<number | null>('costUsd').filterWhere('at', '<', settledBefore).as('settledDollars'),
      ])
      .where(scope(id))
      .where('at', '>=', from)
      .where('at', '<', to),
  );
}

const SCOPES = {
  /** An agent's unattended work. */
  agent: summing((id) => sql`payer = 'agent' and "agentId" = ${id}`),
  /** These two are of the accounts that are billed by the token. */
  server: summing(() => sql`"isBilled" = 1`),
  person: summing((id) => sql`"isBilled" = 1 and "userId" = ${id}`),
};

/**
 * The ledger's sums over a period, which stand before every call of a model. What is settled is added up once and
 * kept, so a sum costs the same on the last day of a month as on the first, and no node writes a shared counter.
 */
export class Sums {
  #settled = new Map<string, Sum & { before: number }>();
  #latestSettled = 0;

  constructor(private readonly db: Database) {
    db.subscribe(usageBooked, (entry) => (entry?.at ?? 0) < this.#latestSettled && this.#forget());
    db.subscribe(reconnected, () => this.#forget());
  }

  async of(scope: keyof typeof SCOPES, id: string, span: { start: number; end: number }): Promise<Sum> {
    if (this.#settled.size >= MOST_KEPT) this.#forget();

    // If all is forgotten meanwhile, what this finds goes to the map that was dropped.
    const settled = this.#settled;
    const key = `${scope} ${id} ${span.start} ${span.end}`;
    const known = settled.get(key) ?? { tokens: 0, dollars: 0, before: span.start };
    const before = Math.max(known.before, this.db.now() - SETTLED_AFTER_MS);
    this.#latestSettled = Math.max(this.#latestSettled, before);

    const params = { id, from: known.before, settledBefore: before, to: span.end };
    const [rest] = await SCOPES[scope](this.db, params);
    settled.set(key, {
      tokens: known.tokens + (rest?.settledTokens ?? 0),
      dollars: known.dollars + (rest?.settledDollars ?? 0),
      before,
    });
    return { tokens: known.tokens + (rest?.tokens ?? 0), dollars: known.dollars + (rest?.dollars ?? 0) };
  }

  #forget(): void {
    this.#settled = new Map();
    this.#latestSettled = 0;
  }
}
