import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request, type Server } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** Leads to this machine, yet is not taken for it, so that requests to it go through a proxy. */
export const FAR_HOST = '0.0.0.0';

/** Resolves to its port. It is closed when the test ends. */
export async function listen(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return (server.address() as AddressInfo).port;
}

/** A company's proxy, which passes everything to the same port of this machine. */
export async function forwardProxy(): Promise<{ url: string; seen: { line: string; login?: string }[] }> {
  const seen: { line: string; login?: string }[] = [];
  const server = createServer((incoming, response) => {
    const { method, url = '', headers } = incoming;
    seen.push({ line: `${method} ${url}`, login: headers['proxy-authorization'] });

    const { port, pathname, search } = new URL(url);
    const onward = request({ host: '127.0.0.1', port, path: pathname + search, method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    incoming.pipe(onward.on('error', () => response.destroy()));
  });

  server.on('connect', ({ url = '', headers }, near) => {
    seen.push({ line: `CONNECT ${url}`, login: headers['proxy-authorization'] });
    const far = connect(Number(url.split(':').at(-1)), '127.0.0.1', () => {
      near.write('HTTP/1.1 200 OK\r\n\r\n');
      near.pipe(far).pipe(near);
    });
    near.on('error', () => far.destroy());
    far.on('error', () => near.destroy());
  });

  return { url: `http://127.0.0.1:${await listen(server)}`, seen };
}

/** For this machine, from an authority that nobody knows. The certificate is also left in `dir` as `ca.pem`. */
export function ownCertificate(
  dir: string,
  names = `IP:${FAR_HOST},IP:127.0.0.1`,
): { key: Buffer; cert: Buffer } {
  const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem -subj /CN=own -addext subjectAltName=${names}`;
  execFileSync('openssl', command.split(' '), { cwd: dir, stdio: 'ignore' });
  return { key: readFileSync(join(dir, 'key.pem')), cert: readFileSync(join(dir, 'ca.pem')) };
}
