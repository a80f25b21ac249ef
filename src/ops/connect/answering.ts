import { Fault } from '../../base/errors.ts';
import { type Endpoint, endpointOf } from '../../harness/api/endpoint.ts';
import type { Config } from '../../server/config.ts';

/** The model API that would answer once the values are saved. Throws unless it is the one that they are for. */
export function requireAnswering(config: Config, values: Record<string, string>): Endpoint {
  const endpoint = endpointOf({ ...config.environment(), ...values }, null);
  if ('kind' in endpoint) throw refusal(endpoint.message);

  if (!(`${endpoint.vendor}_API_KEY` in values)) {
    throw refusal(
      `The settings that begin with ${endpoint.vendor}_ go before this key, so nothing was saved. Give a key for that provider, or take them out of .env and the environment.`,
    );
  }
  return endpoint;
}

export function refusal(message: string): Fault {
  return new Fault('invalid', 'not_connected', message);
}
