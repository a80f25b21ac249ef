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

/** A sign-in link leaves a proof in the address. Any site can write one there, so it must work to be kept. */
export async function adoptProof(): Promise<void> {
  const offered = /^#proof=([\w-]+)$/.exec(location.hash)?.[1];
  if (!offered) return;

  history.replaceState(null, '', location.pathname);
  const answer = await fetch('/api/v1/me', { headers: { [PROOF_HEADER]: offered } }).catch(() => undefined);
  if (answer?.status !== 401) keepProof(offered);
}

/** Where the server wants a link that came without the proof to go on to. */
export function detour(): string | undefined {
  const next = location.pathname === '/sign-in' && new URLSearchParams(location.search).get('next');
  return next && proof() && /^\/\w[^#]*$/.test(next) ? withProof(next) : undefined;
}
