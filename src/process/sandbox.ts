import type { Launch } from './child.ts';
import type { Environment } from './environment.ts';
import type { Supervisor } from './supervisor.ts';

/** What a confined program may reach, besides the system's own folders and the program's installation. */
export interface Confinement {
  writable: string[];
  readable: string[];
  /** Out of reach even inside a folder that is otherwise readable. The two lists above win over it. */
  hidden: string[];
}

export type SandboxProbe = { works: true } | { works: false; reason: string };

export async function probeSandbox(_supervisor: Supervisor, _env: Environment): Promise<SandboxProbe> {
  return { works: false, reason: 'This build has no sandbox.' };
}

/** The same launch, inside the sandbox if there is a confinement. */
export function confine(launch: Launch, confinement: Confinement | null): Launch {
  if (confinement) throw new Error('This build has no sandbox.');
  return launch;
}
