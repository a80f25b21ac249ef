import { messageOf } from '../base/errors.ts';
import { openSqliteFile } from './sqlite-file.ts';

/**
 * Takes a lock that the system releases when this process ends, however it ends. Returns the function that
 * releases it sooner, or `undefined` if another holds it. Node has no file locks, but SQLite does.
 */
export function takeSoleUse(lockPath: string): (() => void) | undefined {
  const file = openSqliteFile(lockPath);
  try {
    file.exec('pragma journal_mode = memory; begin exclusive');
    return () => file.close();
  } catch (error) {
    file.close();
    if (/locked|busy/i.test(messageOf(error))) return undefined;
    throw error;
  }
}
