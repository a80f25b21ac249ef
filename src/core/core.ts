import type { Agents } from './agents/agents.ts';
import type { Bookshelf } from './agents/bookshelf.ts';
import type { Authenticator } from './people/credentials.ts';
import type { StoreDeps } from '../db/mirror.ts';
import type { Harnesses } from '../harness/harnesses.ts';
import type { Gate } from './accounts/gate.ts';
import type { Holds } from './accounts/holds.ts';
import type { Settings } from './settings.ts';
import type { Sessions } from './runner/sessions.ts';
import type { Worker } from './runner/worker.ts';

/** Where the server can be reached, and whom it believes about that. */
export interface Site {
  host: string;
  publicUrl: string | undefined;
  /** Addresses or ranges of the proxies whose forwarding headers count. */
  trustProxy: string[];
  demo: boolean;
  /** Whether Retinue is the program, rather than a library in one. */
  ownsProcess: boolean;
}

export interface HttpDeps extends StoreDeps {
  agents: Agents;
  bookshelf: Bookshelf;
  harnesses: Harnesses;
  holds: Holds;
  settings: Settings;
  gate: Gate;
  sessions: Sessions;
  worker: Worker;
  authenticator: Authenticator;
  site: Site;
  /** The address to give to people. */
  url(): string;
  timeZone(): string;
}
