import type { Driver, Host } from '../contract.ts';
import { nativeDriver } from '../native.ts';
import { CodexConnection } from './connection.ts';
import { CODEX, signInSources } from './sign-in.ts';

/** Codex, over the JSON-RPC of `codex app-server`. */
export function codexDriver(host: Host): Driver {
  return nativeDriver(host, CODEX, signInSources(host), (start) => new CodexConnection(host, start));
}
