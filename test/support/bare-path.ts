import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram } from '../../src/process/find-program.ts';

const PROGRAMS =
  'sh bash env cat ls sleep tail touch mkdir rm grep sed dirname uname setsid git npm bwrap'.split(' ');

/** Makes a folder of links to Node and a few ordinary programs. The system's own PATH may hold a real harness. */
export function barePath(dir: string) {
  const bin = join(dir, 'bin');
  mkdirSync(bin, { recursive: true });
  symlinkSync(process.execPath, join(bin, 'node'));

  for (const name of PROGRAMS) {
    const path = findProgram(name, process.env);
    if (path) symlinkSync(path, join(bin, name));
  }
  return bin;
}
