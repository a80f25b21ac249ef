// Prints the folder of a pinned Node, which it installs on first use:
//   PATH="$(node test/binaries/node/path.mjs 24):$PATH" npm test
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { installLocked } from '../../../scripts/install-locked.mjs';

const here = import.meta.dirname;
installLocked(here, '--no-bin-links');

const folder = join(here, `node_modules/node${process.argv[2]}-${process.platform}-${process.arch}/bin`);
if (!existsSync(folder)) {
  console.error('Name 20 or 24. They are pinned for Linux only, on x64 and arm64.');
  process.exit(1);
}
console.log(folder);
