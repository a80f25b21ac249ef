import { closeSync, existsSync, openSync, readlinkSync, readSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve, sep } from 'node:path';
import type { Environment } from './environment.ts';
import { findProgram } from './find-program.ts';

const MAX_LINKS = 16;
const MAX_INTERPRETERS = 4;
const SHEBANG_BYTES = 256;

/** The paths that a program needs in order to run: the links that lead to it, its package, and its interpreter's. */
export function installationOf(program: string, env: Environment, depth = 0): string[] {
  if (!isAbsolute(program) || !existsSync(program)) return [];

  const links = linksFrom(program);
  const file = realpathSync(program);
  const interpreter = depth < MAX_INTERPRETERS ? interpreterOf(file, env) : undefined;

  return [
    ...links,
    file,
    ...[...links, file].flatMap(packageOf),
    ...(interpreter ? installationOf(interpreter, env, depth + 1) : []),
  ];
}

function linksFrom(program: string): string[] {
  const chain = [program];
  try {
    for (let path = program; chain.length < MAX_LINKS; chain.push(path)) {
      path = resolve(realpathSync(dirname(path)), readlinkSync(path));
    }
  } catch {
    // The last one is the file itself.
  }
  return chain;
}

/** Only folders that are known to hold nothing but code: the one above `~/bin/tool` is the whole home. */
function packageOf(path: string): string[] {
  // A package's dependencies lie beside it, in the outermost node_modules.
  const modules = `${sep}node_modules${sep}`;
  if (path.includes(modules)) return [path.slice(0, path.indexOf(modules) + modules.length - 1)];

  if (basename(dirname(path)) !== 'bin') return [];
  const prefix = dirname(dirname(path));
  if (existsSync(join(prefix, 'pyvenv.cfg'))) return [prefix];
  return [dirname(path), join(prefix, 'lib'), join(prefix, 'libexec')].filter((dir) => existsSync(dir));
}

function interpreterOf(file: string, env: Environment): string | undefined {
  const [program, ...args] = /^#!\s*(.+)/.exec(beginningOf(file))?.[1]?.trim().split(/\s+/) ?? [];
  if (!program || basename(program) !== 'env') return program;

  const name = args.find((word) => !word.startsWith('-') && !word.includes('='));
  return name && findProgram(name, env);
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
