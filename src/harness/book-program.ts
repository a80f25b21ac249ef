import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Environment } from '../process/environment.ts';
import { findProgram } from '../process/find-program.ts';

export interface BookProgram {
  command: string;
  args: string[];
  /** The program and the files that its arguments name, which a sandbox must let it read. */
  files: string[];
}

/** A command line from a book, made fit to run in the workspace: what it names beside the book gets a full path. */
export function bookProgram(
  [program = '', ...words]: string[],
  dir: string,
  env: Environment,
): BookProgram | undefined {
  const command = program && findProgram(program, env, dir);
  if (!command) return undefined;

  const namesFile = (word: string): boolean => word !== '' && existsSync(resolve(dir, word));
  return {
    command,
    args: words.map((word) => (namesFile(word) ? resolve(dir, word) : word)),
    files: [command, ...words.filter(namesFile).map((word) => resolve(dir, word))],
  };
}
