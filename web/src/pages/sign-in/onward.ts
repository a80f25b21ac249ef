import { readStored, writeStored } from '../../ui/stored.ts';

// The page that someone asked for is stored, since the sign-in link that they then get opens in another tab.

export function rememberOnward(path: string | undefined): void {
  if (path) writeStored('onward', path);
}

/** Any site can write the address that this came from, so it leads only to pages of ours. */
export function goOnward(): void {
  const path = readStored('onward') ?? '/';
  const url = URL.canParse(path, location.origin) ? new URL(path, location.origin) : undefined;
  writeStored('onward', undefined);
  location.replace(url?.origin === location.origin ? url.href : '/');
}
