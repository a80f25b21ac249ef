import { readStored, writeStored } from '../ui/stored.ts';

// Half of a session. The cookie is the other, and is sent to every port of this host; this storage is ours alone.

export const PROOF_HEADER = 'retinue-proof';

export function proof(): string {
  return readStored('proof') ?? '';
}

export function keepProof(value: string): void {
  writeStored('proof', value);
}

/** For what the browser asks for by itself: an image, a download or a link. */
export function withProof(path: string): string {
  return `${path}${path.includes('?') ? '&' : '?'}proof=${proof()}`;
}

/** Where the server wants a link that came without the proof to go on to. */
export function detour(): string | undefined {
  const next = location.pathname === '/sign-in' && new URLSearchParams(location.search).get('next');
  return next && proof() && /^\/\w[^#]*$/.test(next) ? withProof(next) : undefined;
}
