import type { Driver, Host } from '../contract.ts';
import { nativeDriver } from '../native.ts';
import { ClaudeConnection } from './connection.ts';
import { launchOf } from './launch.ts';
import { CLAUDE, signInSources } from './sign-in.ts';

/** Claude Code, over the stream of JSON that its own SDK speaks. */
export function claudeDriver(host: Host): Driver {
  return nativeDriver(
    host,
    CLAUDE,
    signInSources(host),
    (start) => new ClaudeConnection(host, start.spec, launchOf(start)),
  );
}
