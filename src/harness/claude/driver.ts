import type { Driver, Host } from '../contract.ts';
import { nativeDriver } from '../native.ts';
import { ClaudeConnection } from './connection.ts';
import { launchOf } from './launch.ts';
import { prepareSandbox } from './sandbox.ts';
import { CLAUDE, signInSources } from './sign-in.ts';

/** Claude Code, over the stream of JSON that its own SDK speaks. */
export function claudeDriver(host: Host): Driver {
  return nativeDriver(host, CLAUDE, signInSources(host), (start) => {
    const sandbox = prepareSandbox(start);
    const connection = new ClaudeConnection(host, start.spec, launchOf(start, sandbox));
    connection.process.lost
      .then(sandbox?.cleanUp)
      .catch((error) => host.log.warn("A harness's files could not be removed", error));
    return connection;
  });
}
