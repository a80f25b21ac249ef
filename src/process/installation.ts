import { closeSync, existsSync, openSync, readSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import { isInside } from '../base/confined-path.ts';
import type { Environment } from './environment.ts';
import { findProgram } from './find-program.ts';

const SHEBANG_BYTES = 256;

/** The paths that a program needs in order to run: itself, its package, and the same for its interpreter. */
export function installationOf(program: string, env: Environment, hidden: string[]): string[] {
  const paths: string[] = [];

  let next: string | undefined = program;
  while (next && isAbsolute(next) && existsSync(next) && !paths.includes(next)) {
    const file = realpathSync(next);
    paths.push(next, ...packageOf(next, hidden), ...packageOf(file, hidden));
    next = interpreterOf(file, env);
  }
  return paths;
}

/** Only folders that are known to hold nothing but code: the one above `~/bin/tool` is the whole home. */
function packageOf(path: string, hidden: string[]): string[] {
  // A package's dependencies lie beside it, in the outermost node_modules.
  const modules = `${sep}node_modules${sep}`;
  if (path.includes(modules)) return [path.slice(0, path.indexOf(modules) + modules.length - 1)];

  if (basename(dirname(path)) !== 'bin') return [];
  const prefix = dirname(dirname(path));
  if (existsSync(join(prefix, 'pyvenv.cfg')) && !hidden.includes(prefix)) return [prefix];

  // Among the books, a folder named "lib" is no installation.
  if (hidden.some((dir) => isInside(dir, prefix))) return [];
  return ['bin', 'lib', 'libexec'].map((name) => join(prefix, name)).filter((dir) => existsSync(dir));
}

function interpreterOf(file: string, env: Environment): string | undefined {
  const [program, ...args] = /^#!\s*(.+)/.exec(beginningOf(file))?.[1]?.trim().split(/\s+/) ?? [];
  if (!program || basename(program) !== 'env') return program;

  const name = args.find((word) => !word.startsWith('-') && !word.includes('='));
  return name && findProgram(name, env);
}

/** Whether it is a script whose "#!" line names no file, as when that line ends in a carriage return. */
export function lacksInterpreter(file: string): boolean {
  const interpreter = /^#![ \t]*(\/[^ \t\n]*)/.exec(beginningOf(file))?.[1];
  return interpreter !== undefined && !existsSync(interpreter);
}

function beginningOf(file: string): string {
  const bytes = Buffer.alloc(SHEBANG_BYTES);
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, 'r');
    return bytes.toString('utf8', 0, readSync(descriptor, bytes));
  } catch {
    return ''; // A compiled program may be executable and not readable.
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
