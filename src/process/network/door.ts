import type { RequestListener } from 'node:http';
import type { Outbound } from '../../base/outbound.ts';

/** A sandbox has no network of its own. This is its one way out, which leads to the server. */
export interface Door extends Reach {
  keeper: Keeper;
  outbound: Outbound;
  /** Where the server listens. Inside, it is found at `DOOR_URL`. */
  serverUrl: string;
  /** Answers the requests under `GATEWAY_PATH`. */
  gateway?: RequestListener;
}

/** What a harness connects to by itself, as after `NETWORK`. */
export interface Reach {
  /** It cannot do without these. */
  vendorHosts?: string[];
  /** It does well without these, so they are refused with nobody asked. */
  idleHosts?: string[];
}

/** Decides for the agent whose sandbox it is. */
interface Keeper {
  /** The hosts that its book allows now. */
  hosts(): string[];
  /** Asks about another public host. Resolves to the reason for a refusal, or to nothing if it is allowed. */
  ask(host: string, gaveUp: AbortSignal): Promise<string | undefined>;
  /** Records a refusal that the door made by itself. */
  record(reason: string): void;
}

/** Below the ports that the system hands out, and the default of no known program. */
export const DOOR_PORT = 31_280;
export const DOOR_URL = `http://127.0.0.1:${DOOR_PORT}`;

export const GATEWAY_PATH = '/via/';

export function hostsThrough({ keeper, vendorHosts = [] }: Door): string[] {
  return [...keeper.hosts(), ...vendorHosts];
}
