import type { Outbound } from '../base/outbound.ts';
import type { StoreDeps } from '../db/mirror.ts';
import type { Harnesses } from '../harness/harnesses.ts';
import type { Environment } from '../process/environment.ts';
import type { Supervisor } from '../process/supervisor.ts';
import type { Gate } from './accounts/gate.ts';
import type { Holds } from './accounts/holds.ts';
import type { Agents } from './agents/agents.ts';
import type { Bookshelf } from './agents/bookshelf.ts';
import type { Eraser } from './agents/erase.ts';
import type { Needs } from './needs.ts';
import type { Authenticator } from './people/credentials.ts';
import type { Sessions } from './runner/sessions.ts';
import type { Worker } from './runner/worker.ts';
import type { Settings } from './settings.ts';
import type { Ceilings } from './spend/ceilings.ts';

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

/**
 * `worker`: runs turns and serves only their tools. `private`: started for one command, and runs nothing but what
 * that command sends.
 */
export type Role = 'server' | 'worker' | 'private';

/** The part of the configuration that features may go by. */
export interface NodeConfig {
  role: Role;
  /** Absolute. For the demo, a project of its own inside the user's data folder. */
  projectDir: string;
  dataDir: string;
  /** A SQLite file, or a `postgres://` URL. */
  database: string;
  host: string;
  /** How long a node may be silent before another takes over its work. */
  leaseSeconds: number;
  /** The flags and variables that gave an option its value. */
  sources: string[];
  environment(): Environment;
}

/** The kernel of one node, which every feature is built on. */
export interface Core extends StoreDeps {
  config: NodeConfig;
  supervisor: Supervisor;
  /** Every request to an outside service goes through it, and so through the user's proxy. */
  outbound: Outbound;
  agents: Agents;
  bookshelf: Bookshelf;
  harnesses: Harnesses;
  holds: Holds;
  settings: Settings;
  gate: Gate;
  ceilings: Ceilings;
  needs: Needs;
  sessions: Sessions;
  worker: Worker;
  authenticator: Authenticator;
  /** Those of the features, once they are open. */
  erasers: Eraser[];
  site: Site;
  /** Set in a scratch kernel, which must change nothing outside its own folder: the kernel that started it. */
  origin?: Core;
  /** The address to give to people. */
  url(): string;
  timeZone(): string;
}
