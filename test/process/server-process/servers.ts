import { expect, onTestFinished } from 'vitest';
import { ServerProcess, type ServerProcessOptions } from '../../../src/index.ts';
import { readProcessTable } from '../../../src/process/process-table.ts';

export const SERVE = `require('http').createServer((request, response) => {
  response.statusCode = Number(process.env.STATUS ?? 200);
  response.end(JSON.stringify({ pid: process.pid, helper: globalThis.helper, cwd: process.cwd(), env: process.env }));
}).listen(process.argv[2], process.argv[1]);`;
export const HANG = "require('fs').writeFileSync('pid', String(process.pid)); setInterval(() => {}, 1000);";

export const launchOf =
  (code: string): ServerProcessOptions['launch'] =>
  ({ host, port }) => ({ command: process.execPath, args: ['-e', code, host, String(port)] });

export function serverOf(code = SERVE, options: Partial<ServerProcessOptions> = {}) {
  const server = new ServerProcess({ launch: launchOf(code), ...options });
  onTestFinished(() => server.stop());
  return server;
}

export const ask = async (url: string | undefined) => JSON.parse(await (await fetch(`${url}/`)).text());
export const entryOf = (pid: number) => readProcessTable().find((entry) => entry.pid === pid);
export const failureOf = (start: Promise<unknown>) =>
  start.then(
    () => expect.unreachable(),
    (error) => error,
  );
