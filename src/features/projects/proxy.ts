import { request as httpRequest, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import { pipeline } from 'node:stream';
import { messageOf } from '../../base/errors.ts';
import { LOOPBACK } from '../../process/server-process/port.ts';
import { type Site, sayPlainly } from './gateway.ts';

/** Browsers share cookies between the ports of a host. Ours are neither shown to a project nor set by one. */
const isProjects = (cookie: string): boolean => !/^[\s=]*retinue_/i.test(cookie);
const ignore = (): void => {};

/** Passes requests on to a server on loopback, or in a sandbox by its way in. WebSockets are included. */
export function proxyTo(port: number, socketPath?: string): Site {
  const forward = ({ method, url: path, headers }: IncomingMessage): ReturnType<typeof httpRequest> =>
    httpRequest({
      host: LOOPBACK,
      port,
      socketPath,
      method,
      path,
      headers: inward(headers, port),
      agent: false,
    });

  return {
    serve(request, response) {
      const upstream = forward(request)
        .on('response', (answer) => {
          try {
            response.writeHead(Math.max(answer.statusCode ?? 502, 200), outward(answer.headers, port));
            pipeline(answer, response, ignore);
          } catch {
            // Node reads headers that it will not write, and nothing catches a throw from a listener.
            response.destroy();
          }
        })
        .on('error', (error) =>
          sayPlainly(response, 502, `The project's server gave no answer (${messageOf(error)}).`),
        );

      response.once('close', () => upstream.destroy());
      request.pipe(upstream);
    },

    upgrade(request, socket, head) {
      const upstream = forward(request)
        .on('upgrade', (answer, inner, innerHead) => {
          const lines = Object.entries(outward(answer.headers, port)).flatMap(([name, value]) =>
            [value ?? []].flat().map((it) => `${name}: ${it}\r\n`),
          );
          socket.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`);
          socket.write(innerHead);
          inner.write(head);
          pipeline(socket, inner, socket, ignore);
        })
        .on('response', () => socket.destroy())
        .on('error', () => socket.destroy());

      socket.once('close', () => upstream.destroy());
      upstream.end();
    },
  };
}

/** Dev servers refuse any host and origin but their own. */
function inward(
  { cookie, origin, authorization, ...rest }: IncomingHttpHeaders,
  port: number,
): IncomingHttpHeaders {
  const cookies = cookie?.split(';').filter(isProjects).join(';').trim();
  return {
    ...rest,
    host: `${LOOPBACK}:${port}`,
    ...(origin && { origin: `http://${LOOPBACK}:${port}` }),
    ...(cookies && { cookie: cookies }),
    ...(authorization && !authorization.includes('rtn_') && { authorization }),
  };
}

/** A redirect to the server's own port would take the browser round the gateway. */
function outward(
  { location, 'set-cookie': cookies, 'content-length': length, ...rest }: IncomingHttpHeaders,
  port: number,
): IncomingHttpHeaders {
  const own = new RegExp(`^(https?:)?//(localhost|127\\.0\\.0\\.1):${port}(/+|(?=[?#])|$)`, 'i');
  return {
    ...rest,
    ...(location && { location: location.replace(own, '/') }),
    ...(cookies && { 'set-cookie': cookies.filter(isProjects) }),
    // Last, since after a length Node refuses a file name that is not ASCII.
    ...(length && { 'content-length': length }),
  };
}
