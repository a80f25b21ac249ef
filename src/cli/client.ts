import { resolve } from 'node:path';
import type { Page } from '../api.ts';
import { sleep, systemClock } from '../base/clock.ts';
import { codeOf, Fault, type FaultKind, messageOf } from '../base/errors.ts';
import { dataDirOf, demoDirOf } from '../server/paths.ts';
import { readServerFile } from '../server/server-file.ts';
import { complain } from './terminal.ts';

/** The public HTTP API, which is all that the commands know of a server. */
export class Client {
  constructor(
    readonly url: string,
    private readonly key: string,
    /** Whether the server was started for one command, and ends with it. */
    readonly isPrivate = false,
  ) {}

  get<Answer>(path: string): Promise<Answer> {
    return this.call('GET', path);
  }

  post<Answer>(path: string, body: object = {}): Promise<Answer> {
    return this.call('POST', path, body);
  }

  /** Every page of a list. */
  async list<Item>(path: string): Promise<Item[]> {
    const items: Item[] = [];
    for (let cursor: string | null = ''; cursor !== null; ) {
      const page: Page<Item> = await this.get(
        `${path}${path.includes('?') ? '&' : '?'}limit=1000&cursor=${cursor}`,
      );
      items.push(...page.items);
      cursor = page.next;
    }
    return items;
  }

  async call<Answer>(method: string, path: string, body?: object): Promise<Answer> {
    const response = await this.request(path, { method, body: body && JSON.stringify(body) });
    return (response.status === 204 ? undefined : await response.json()) as Answer;
  }

  /** Throws the server's refusal as a `Fault`. */
  async request(path: string, init: RequestInit = {}): Promise<Response> {
    const headers = {
      authorization: `Bearer ${this.key}`,
      'content-type': 'application/json',
      ...init.headers,
    };
    const response = await fetch(this.url + path, { ...init, headers }).catch((error: Error) => {
      const message = `The server at ${this.url} cannot be reached (${messageOf(error.cause ?? error)}). Is it still running?`;
      throw new Fault('unavailable', 'server_unreachable', message);
    });
    if (response.ok) return response;

    const { error } = (await response.json().catch(() => ({}))) as {
      error?: { code: string; message: string };
    };
    const kind: FaultKind =
      response.status === 400 ? 'invalid' : response.status >= 500 ? 'unavailable' : 'conflict';
    throw new Fault(
      kind,
      error?.code ?? 'http_error',
      error?.message ?? `The server answered ${response.status}.`,
    );
  }
}

/** The project's running server, or else its running demo. */
export async function findServer(dir: string): Promise<Client | undefined> {
  for (const projectDir of [resolve(dir), demoDirOf(resolve(dir))]) {
    const file = readServerFile(dataDirOf(projectDir));
    const client = file && new Client(file.url, file.key, file.isPrivate);
    if (client && (await isOurs(client))) return client;
  }
  return undefined;
}

/** The file may be a dead server's, whose port another has since taken. */
async function isOurs(client: Client): Promise<boolean> {
  try {
    await client.request('/api/v1/limits', { signal: AbortSignal.timeout(30_000) });
    return true;
  } catch (error) {
    return error instanceof Fault && error.code === 'database_unusable';
  }
}

interface Needs {
  /** The work makes no sense on a private server. */
  mustBeRunning?: boolean;
  /** The work may outlast another command, and so cannot borrow that one's private server. */
  isLong?: boolean;
}

const WAIT_STEP_MS = 250;
/** How long a project may be in use by a server that does not answer: one that is starting or stopping. */
const UNANSWERED_STEPS = 20;

/** Does the work with the running server. With none, starts a private one for as long as the work takes. */
export async function withServer<Result>(
  dir: string,
  work: (client: Client) => Promise<Result>,
  { mustBeRunning = false, isLong = false }: Needs = {},
): Promise<Result> {
  for (let unanswered = 0, isTold = false; ; await sleep(systemClock, WAIT_STEP_MS)) {
    const running = await findServer(dir);
    if (running && !running.isPrivate) return work(running);

    if (mustBeRunning) {
      throw new Fault(
        'unavailable',
        'not_running',
        `No server is running for ${resolve(dir)}. Start one with "retinue start", or correct --dir.`,
      );
    }
    if (running && !isLong) {
      const { withLoanLock } = await import('./loan.ts');
      // Its owner may have stopped it before the lock was ours.
      const done = await withLoanLock(
        dir,
        async () => (await isOurs(running)) && { result: await work(running) },
      );
      if (done) return done.result;
      continue;
    }
    if (running) {
      if (!isTold) {
        complain(
          'Waiting for another command to finish. To run several at once, use "retinue start".',
          'dim',
        );
      }
      isTold = true;
      continue;
    }

    try {
      const { withPrivateServer } = await import('./private-server.ts');
      return await withPrivateServer(dir, (url, key) => work(new Client(url, key, true)));
    } catch (error) {
      if (codeOf(error) !== 'already_running' || ++unanswered > UNANSWERED_STEPS) throw error;
    }
  }
}
