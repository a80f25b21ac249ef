import { hash, randomUUID } from 'node:crypto';
import { ProcessTree } from '../../process/tree.ts';

/** Names a process in its leases, and marks its children. The first part tells which database it works on. */
export function newNodeId(database: string): string {
  return `${hash('sha256', database, 'hex').slice(0, 12)}-${randomUUID()}`;
}

/**
 * Ends what dead servers left running. Their watchdogs are doing the same, but no turn may be tried again before
 * it is done. A copy of a database names the original's server, which may be alive, and is left alone.
 */
export async function endLeftovers(ownId: string, deadIds: string[]): Promise<void> {
  if (process.platform === 'win32') return;

  const databaseOf = (id: string): string | undefined => id.split('-')[0];
  for (const id of new Set(deadIds)) {
    if (databaseOf(id) === databaseOf(ownId)) await new ProcessTree(id).kill();
  }
}
