import { resolveConfig } from '../../src/server/config.ts';
import { start } from '../../src/server/start.ts';
import type { Bench } from './bench.ts';
import { Client } from './client.ts';
import { HELPER } from './contender.ts';
import { repeat } from './measure.ts';

const TURNS = 50;

/** From a message's request to its answer, on a server in this process. Commits and savepoints do not count. */
export async function queriesPerTurn(bench: Bench, modelUrl: string): Promise<number> {
  const options = { port: 0, harness: 'api', model: 'mock' };
  const env = bench.environment({ OPENAI_BASE_URL: modelUrl });
  const server = await start(resolveConfig({ dir: bench.folder(HELPER), options, env }));
  bench.defer(server.stop);

  const chat = await new Client(server.url, server.key).chat('helper');
  await repeat(5, () => chat('Warm up'));

  let count = 0;
  const executor = server.core.db.sql.getExecutor();
  const execute = executor.executeQuery.bind(executor);
  executor.executeQuery = (query) => {
    if (!query.sql.includes('savepoint')) count++;
    return execute(query);
  };

  await repeat(TURNS, () => chat('Hello'));
  return count / TURNS;
}
