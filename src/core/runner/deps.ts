import type { Outbound } from '../../base/outbound.ts';
import type { ThinkingLevel } from '../../book/definition.ts';
import type { StoreDeps } from '../../db/mirror.ts';
import type { Harnesses } from '../../harness/harnesses.ts';
import type { Gate } from '../accounts/gate.ts';
import type { Holds } from '../accounts/holds.ts';
import type { OutageWatch } from '../accounts/outage-waits.ts';
import type { Outages } from '../accounts/outages.ts';
import type { Agents } from '../agents/agents.ts';
import type { Settings } from '../settings.ts';
import type { Ceilings } from '../spend/ceilings.ts';
import type { Ability } from './ability.ts';
import type { Sessions } from './sessions.ts';

export interface RunnerDeps extends StoreDeps {
  agents: Agents;
  outbound: Outbound;
  harnesses: Harnesses;
  holds: Holds;
  settings: Settings;
  gate: Gate;
  ceilings: Ceilings;
  sessions: Sessions;
  outages: Outages;
  outageWatch: OutageWatch;
  abilities: Ability[];
  dataDir: string;
  /** Outside the project folder, and still to be kept from a sandboxed agent. */
  secretPaths: string[];
  thinking: ThinkingLevel | null;
  timeZone(): string;
  /** Where this node's harnesses reach it. */
  localUrl(): string;
}
