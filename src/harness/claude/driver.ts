import { type Driver, type Host, unusable } from '../contract.ts';

export function claudeDriver(_host: Host): Driver {
  return {
    keepsHistory: false,
    probe: async () => unusable('not-installed', 'This build has no claude driver.'),
    open() {
      throw new Error('This build has no claude driver.');
    },
  };
}
