import type { Compilable, CompiledQuery } from 'kysely';
import type { Reader, Sql } from './tables.ts';

class Placeholder {
  constructor(readonly name: string) {}
}

/**
 * A query that every turn runs. Building one costs more than SQLite takes to run it, so it is built once for
 * each set of parameter names. `build` is given placeholders: it may pass them on, but not look at them.
 */
export function prepared<Params extends object, Row>(
  build: (sql: Sql, params: Params, dialect: Reader['dialect']) => Compilable<Row>,
): (reader: Reader, params: Params) => Promise<Row[]> {
  const queries = new Map<string, CompiledQuery<Row>>();

  return async ({ sql, dialect }, params) => {
    const names = Object.keys(params).filter((name) => params[name as keyof Params] !== undefined);
    const key = `${dialect} ${names}`;

    let query = queries.get(key);
    if (!query) {
      const placeholders = Object.fromEntries(names.map((name) => [name, new Placeholder(name)]));
      query = build(sql, placeholders as Params, dialect).compile();
      queries.set(key, query);
    }

    const parameters = query.parameters.map((value) =>
      value instanceof Placeholder ? params[value.name as keyof Params] : value,
    );
    return (await sql.executeQuery<Row>({ ...query, parameters })).rows;
  };
}
