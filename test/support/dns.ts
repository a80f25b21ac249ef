import dns from 'node:dns/promises';
import { syncBuiltinESMExports } from 'node:module';
import { isIP } from 'node:net';
import { onTestFinished, vi } from 'vitest';

/**
 * For one test, a name under `.test` leads to this machine, and no other is found, as behind a company's proxy.
 * Returns the names that are looked up.
 */
export function mockDns() {
  const names: string[] = [];
  const lookup = vi.spyOn(dns, 'lookup').mockImplementation((async (name: string) => {
    names.push(name);
    if (isIP(name)) return [{ address: name, family: isIP(name) }];
    if (/\.test$|^localhost$/.test(name)) return [{ address: '127.0.0.1', family: 4 }];
    throw Object.assign(new Error(`getaddrinfo ENOTFOUND ${name}`), { code: 'ENOTFOUND' });
  }) as never);

  syncBuiltinESMExports();
  onTestFinished(() => {
    lookup.mockRestore();
    syncBuiltinESMExports();
  });
  return names;
}
