import { expect } from 'vitest';
import { explain } from '../../src/book/diagnostic.ts';
import { compileBook } from '../../src/book/index.ts';
import { type LibraryOptions, loadLibrary } from '../../src/core/agents/library.ts';
import { scratch } from '../support/scratch.ts';

/** The definition of a book that has no error. */
export function define(text: string) {
  const { definition, diagnostics } = compileBook(text);
  if (!definition) throw new Error(diagnostics.map(explain).join('\n'));
  return definition;
}

export function findingsOf(text: string) {
  return compileBook(text).diagnostics.map((found) => `${found.line}: ${found.severity}: ${explain(found)}`);
}

/** Loads the given files, whose paths are relative to `agents/`. */
export async function libraryOf(
  files: Record<string, string | Uint8Array>,
  options: Partial<LibraryOptions> = {},
) {
  const projectDir = scratch(
    Object.fromEntries(Object.entries(files).map(([path, text]) => [`agents/${path}`, text])),
  );
  const library = await loadLibrary({ projectDir, ...options });

  const entry = (path: string) => {
    const found = library.entries.find((candidate) => candidate.path === `agents/${path}`);
    if (!found) throw new Error(`${path} was not loaded`);
    return found;
  };
  const findings = (path: string) =>
    entry(path).diagnostics.map((found) => `${found.line}: ${found.severity}: ${explain(found)}`);

  return {
    ...library,
    projectDir,
    entry,
    findings,
    definition: (path: string) => entry(path).definition ?? expect.unreachable(findings(path).join('\n')),
  };
}
