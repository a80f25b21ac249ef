import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Outbound } from '../../base/outbound.ts';
import type { Environment } from '../../process/environment.ts';
import { DOOR_URL, GATEWAY_PATH } from '../../process/network/door.ts';
import { HarnessError } from '../warm-session.ts';
import type { Admit } from './call.ts';
import { Loan } from './loan.ts';

/** A provider as a harness knows it from its variables. */
interface Variables {
  /** The variable for its address, and the address when that is not set. */
  url: [variable: string, usual: string];
  keys: string[];
  headers?: Record<string, string>;
}

/** Stands between one harness process and its providers. It puts in their keys, and sees every call. */
export class Gateway {
  readonly #loans: Loan[] = [];
  readonly #outbound: Outbound;
  readonly #admit: Admit;
  #listener: Server | undefined;
  #origin = DOOR_URL;

  constructor(outbound: Outbound, admit: Admit) {
    this.#outbound = outbound;
    this.#admit = admit;
  }

  /** Comes before any loan. A process in a sandbox finds the gateway behind its door, and any other on a port. */
  async open(isConfined: boolean): Promise<this> {
    await import('./call.ts');
    if (isConfined || this.#listener) return this;

    this.#listener = createServer({ keepAliveTimeout: 0 }, this.serve).listen(0, '127.0.0.1');
    await once(this.#listener, 'listening');
    this.#origin = `http://127.0.0.1:${(this.#listener.address() as AddressInfo).port}`;
    return this;
  }

  lend(providerUrl: string, headers: Record<string, string> = {}): Loan {
    const provider = URL.parse(providerUrl);
    if (!provider || !/^https?:$/.test(provider.protocol)) {
      const message =
        "The base URL of the harness's model does not begin with http:// or https://. Correct it in .env.";
      throw new HarnessError('misconfigured', message);
    }

    // The random part keeps out this machine's other users. Some harnesses know a vendor by the rest.
    const path = `${GATEWAY_PATH}${randomUUID()}/${provider.hostname}${provider.pathname.replace(/\/$/, '')}`;
    const loan = new Loan(this.#origin + path, provider, headers);
    this.#loans.push(loan);
    return loan;
  }

  /** What replaces a provider's variables: the gateway's address, and placeholders for the keys that are set. */
  cover(env: Environment, { url: [variable, usual], keys, headers }: Variables): Environment {
    const loan = this.lend(env[variable] || usual, headers);
    const placeholders = keys.map((name) => [name, env[name] && loan.placeholderFor(env[name])]);
    return { ...Object.fromEntries(placeholders), [variable]: loan.url };
  }

  readonly serve: RequestListener = async (incoming, response) => {
    const { passOn, refuse } = await import('./call.ts');
    const url = this.#origin + incoming.url;
    const loan = this.#loans.find((each) => url.startsWith(`${each.url}/`));
    const target = loan?.targetOf(incoming.method, url.slice(loan.url.length));
    if (!loan || !target)
      return refuse(response, 404, "Retinue's gateway leads only to the routes of the model.");

    await passOn({ ...target, loan, outbound: this.#outbound, admit: this.#admit }, incoming, response);
  };

  close(): void {
    this.#listener?.close().closeAllConnections();
  }
}
