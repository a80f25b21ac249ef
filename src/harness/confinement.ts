import type { Confinement } from '../process/sandbox.ts';
import type { SessionSpec } from './contract.ts';

/** The session's confinement, widened by the folder of a login. */
export function confinementOf({ confinement }: SessionSpec, loginDir?: string): Confinement | null {
  return confinement && loginDir
    ? { ...confinement, writable: [...confinement.writable, loginDir] }
    : confinement;
}
