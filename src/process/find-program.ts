import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import type { Environment } from './environment.ts';

/** Where a shell would find the program: on the given PATH, or from `dir` if it is written as a path. */
export function findProgram(program: string, env: Environment, dir = '.'): string | undefined {
  const isPath = /[/\\]/.test(program);
  const folders = isPath ? [dir] : (env.PATH ?? env.Path ?? '').split(delimiter).filter(Boolean);
  const extensions = process.platform === 'win32' ? [...(env.PATHEXT ?? '.EXE').split(';'), ''] : [''];

  return folders
    .flatMap((folder) => extensions.map((extension) => resolve(folder, program + extension)))
    .find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
