import type { Confinement } from '../process/sandbox.ts';
import type { SessionSpec } from './contract.ts';
import type { SignIn } from './sign-in.ts';

/** The session's confinement, widened by what its sign-in needs. */
export function confinementOf(
  { confinement }: SessionSpec,
  { loginDir, reach }: Pick<SignIn, 'loginDir' | 'reach'>,
): Confinement | null {
  if (!confinement) return null;

  const { writable, door } = confinement;
  return {
    ...confinement,
    writable: loginDir ? [...writable, loginDir] : writable,
    door: door && { ...door, ...reach },
  };
}
