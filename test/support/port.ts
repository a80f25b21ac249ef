import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

/** Below those that the system hands out to sockets. Each test worker has a thousand of its own. */
const FIRST_PORT = 20_000 + 1000 * (Number(process.env.VITEST_POOL_ID ?? 0) % 12);
let drawn = randomInt(1000);

/** A port that nothing else takes before it is used, or while its server restarts. */
export async function freePort() {
  for (;;) {
    const port = FIRST_PORT + (drawn++ % 1000);
    if (await canListen(port)) return port;
  }
}

async function canListen(port: number) {
  const server = createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
    await once(server.close(), 'close');
    return true;
  } catch {
    return false;
  }
}
