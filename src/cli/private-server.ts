import { resolveConfig } from '../server/config.ts';
import { start } from '../server/start.ts';

export async function withPrivateServer<Result>(
  dir: string,
  work: (url: string, key: string) => Promise<Result>,
): Promise<Result> {
  const options = { port: 0, host: '127.0.0.1' };
  const server = await start(resolveConfig({ dir, options, env: process.env, role: 'private' }));
  try {
    return await work(server.url, server.key);
  } finally {
    await server.stop();
  }
}
