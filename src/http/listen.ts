import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { codeOf, Fault, messageOf } from '../base/errors.ts';

export interface Listener {
  /** An address at which this machine reaches it. */
  url: string;
  close(): Promise<void>;
}

const REMEDIES: Record<string, string> = {
  EADDRINUSE:
    'the port is in use. Stop the program that has it, or choose another with --port (0 picks a free one)',
  EACCES: 'this user may not use that port. Choose one above 1023 with --port',
  EADDRNOTAVAIL: "that is not one of this machine's addresses. Correct --host",
  ENOTFOUND: 'that name is unknown. Correct --host',
};

export async function listen(handler: RequestListener, host: string, port: number): Promise<Listener> {
  // Longer than the minute for which proxies keep a connection, so that it is never we who close one under them.
  const server = createServer({ keepAliveTimeout: 75_000, noDelay: true }, handler);
  try {
    await once(server.listen({ host, port, backlog: 2048 }), 'listening');
  } catch (error) {
    const remedy = REMEDIES[codeOf(error) ?? ''] ?? `${messageOf(error)}. Check --host and --port`;
    throw new Fault('unavailable', 'cannot_listen', `Cannot listen on ${host}:${port}: ${remedy}.`, {
      cause: error,
    });
  }

  const name = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host.includes(':') ? `[${host}]` : host;
  return {
    url: `http://${name}:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
