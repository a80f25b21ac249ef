import * as z from 'zod';
import type { Tx } from '../db/database.ts';
import { Mirror, type StoreDeps } from '../db/mirror.ts';
import { topic } from '../db/signals.ts';
import type { Reader } from '../db/tables.ts';

declare module '../db/tables.ts' {
  interface Tables {
    settings: { name: string; value: string };
  }
}

const Ceiling = z.number().positive().max(1e9).nullable();

export const Limits = z.object({
  maxParallel: z.int().min(1).max(1000).describe('Turns at once, on each node'),
  maxAttempts: z.int().min(1).max(100),
  unattendedTurnsPerDay: z.int().min(0).max(1_000_000).describe('For an agent with no BUDGET'),
  usdPerTurn: Ceiling.describe('With its consultations, on accounts billed by the token. Null lifts it'),
  usdPerMonth: Ceiling.describe('For the whole server, on accounts billed by the token. Null lifts it'),
  usdPerPersonPerMonth: Ceiling.describe('For the chats and plans of each person. Null lifts it'),
  unattendedWindowPercent: z
    .int()
    .min(1)
    .max(100)
    .nullable()
    .describe(
      "How much of a subscription's allowance may be used before unattended work waits. Null lifts it",
    ),
});
export type Limits = z.infer<typeof Limits>;

type Values = Limits & { isPaused: boolean };

const DEFAULTS: Values = {
  maxParallel: 3,
  maxAttempts: 3,
  unattendedTurnsPerDay: 24,
  usdPerTurn: 5,
  usdPerMonth: 200,
  usdPerPersonPerMonth: null,
  unattendedWindowPercent: 80,
  isPaused: false,
};

export const settingsChanged = topic('settings');

/** What can be changed while the server runs, and lasts. */
export class Settings {
  private constructor(
    private readonly deps: StoreDeps,
    readonly mirror: Mirror<Values>,
    /** Given by a flag or variable, which overrules what is stored. */
    readonly pinned: Partial<Limits>,
  ) {}

  static async open(deps: StoreDeps, pinned: Partial<Limits>): Promise<Settings> {
    const mirror = await Mirror.open(deps, settingsChanged, async () => {
      const rows = await deps.db.sql
        .selectFrom('settings')
        .selectAll()
        .where('name', 'in', Object.keys(DEFAULTS))
        .execute();
      const stored: Partial<Values> = Object.fromEntries(
        rows.map(({ name, value }) => [name, JSON.parse(value)]),
      );
      return { ...DEFAULTS, ...stored, ...pinned };
    });
    return new Settings(deps, mirror, pinned);
  }

  get current(): Values {
    return this.mirror.value;
  }

  async change(values: Partial<Values>): Promise<void> {
    await this.deps.db.write(async (tx) => {
      for (const [name, given] of Object.entries(values)) {
        await writeSetting(tx, name, given);
      }
      tx.publish(settingsChanged, undefined);
    });
    await this.mirror.fresh();
  }
}

export async function readSetting({ sql }: Reader, name: string): Promise<unknown> {
  const row = await sql.selectFrom('settings').select('value').where('name', '=', name).executeTakeFirst();
  return row && JSON.parse(row.value);
}

export async function writeSetting(tx: Tx, name: string, given: unknown): Promise<void> {
  const value = JSON.stringify(given);
  await tx.sql
    .insertInto('settings')
    .values({ name, value })
    .onConflict((conflict) => conflict.column('name').doUpdateSet({ value }))
    .execute();
}
