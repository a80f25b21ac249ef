import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Fault, messageOf } from '../base/errors.ts';
import { packagePath } from '../base/package.ts';
import { replaceFile, throughLinks } from '../base/replace-file.ts';
import { bookOf } from '../features/tests/suite.ts';

const IGNORED = ['.retinue/', '.env', 'retinue-*.tar.gz'];

/** Copies a folder of `templates/` into `agents/`. Returns the files written: none that exists is touched. */
export function writeStarterBooks(projectDir: string, template = 'starter'): string[] {
  return explainFailure(projectDir, () => {
    const source = packagePath('templates', template);
    mkdirSync(join(projectDir, 'agents'), { recursive: true });

    // A book that the user wrote under the same name has no use for the starter's tests.
    const missing = readdirSync(source).filter((name) =>
      [name, bookOf(name)].every((file) => !existsSync(join(projectDir, 'agents', file))),
    );
    for (const name of missing) {
      replaceFile(throughLinks(join(projectDir, 'agents', name)), readFileSync(join(source, name)));
    }
    return missing.map((name) => `agents/${name}`);
  });
}

/** Returns the files written or added to. */
export function initProject(projectDir: string): string[] {
  return explainFailure(projectDir, () => [
    ...writeStarterBooks(projectDir),
    ...writeEnvFile(projectDir),
    ...extendGitignore(projectDir),
  ]);
}

function writeEnvFile(projectDir: string): string[] {
  const path = join(projectDir, '.env');
  if (existsSync(path)) return [];

  replaceFile(throughLinks(path), readFileSync(packagePath('templates/env')), 0o600);
  return ['.env'];
}

export function extendGitignore(projectDir: string): string[] {
  const path = join(projectDir, '.gitignore');
  // Git reads this file as bytes, and Latin-1 gives each byte back as it was.
  const text = existsSync(path) ? readFileSync(path, 'latin1') : '';
  const bare = (entry: string): string => entry.trim().replace(/^(?:\xEF\xBB\xBF)?\/?|\/$/g, '');

  const present = new Set(text.split('\n').map(bare));
  const missing = IGNORED.filter((entry) => !present.has(bare(entry)));
  if (missing.length === 0) return [];

  const lineEnd = text.includes('\r\n') ? '\r\n' : '\n';
  const added = (text === '' || text.endsWith('\n') ? '' : lineEnd) + missing.join(lineEnd) + lineEnd;
  replaceFile(throughLinks(path), Buffer.from(text + added, 'latin1'));
  return ['.gitignore'];
}

function explainFailure(projectDir: string, write: () => string[]): string[] {
  try {
    return write();
  } catch (error) {
    if (error instanceof Fault) throw error;
    const message = `${projectDir} cannot be written (${messageOf(error)}). Mend its permissions, or choose another folder with --dir.`;
    throw new Fault('unavailable', 'unwritable_folder', message, { cause: error });
  }
}
