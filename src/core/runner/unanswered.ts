import type { Reader } from '../../db/tables.ts';

/** Keeps a harness from carrying out an earlier message that has no reply, as if it were part of this one. */
export class Unanswered {
  /** For the context, if the history holds a message that was stopped part-way. */
  note: string | undefined;

  constructor(private readonly reader: Reader) {}

  /** Those that were cancelled before they began, or that have stepped aside and will have their own turn. */
  readonly withhold = async (turnIds: string[]): Promise<string[]> => {
    const turns = await this.reader.sql
      .selectFrom('turns')
      .select(['id', 'state', 'startedAt', 'endedAt'])
      .where('id', 'in', turnIds)
      .execute();

    if (turns.some(({ state, startedAt }) => state === 'cancelled' && startedAt !== null)) {
      this.note =
        'An earlier message that has no reply was stopped part-way. Do not take it up again unless you are asked to.';
    }
    return turns
      .filter(({ startedAt, endedAt }) => startedAt === null || endedAt === null)
      .map(({ id }) => id);
  };
}
