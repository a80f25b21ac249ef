import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { confinedPath } from '../../../base/confined-path.ts';
import type { Turn } from '../../../core/turns/turn.ts';
import { RefFiles } from '../git/ref-files.ts';
import type { Repository } from '../git/repository.ts';

/**
 * A working copy in a workspace, which borrows its history from the server's copy. Its configuration and hooks are
 * the agent's to write, so no git of ours ever opens its `.git`: we read and write that as plain files.
 */
export class Checkout {
  /** `path` is relative to the workspace. */
  constructor(
    readonly repository: Repository,
    readonly workspace: string,
    readonly path: string,
  ) {}

  /** Relative to the workspace, as the functions of `confined-path.ts` take it. */
  inside(...path: string[]): string {
    return join(this.path, ...path);
  }

  absolute(...path: string[]): string {
    return confinedPath(this.workspace, this.inside(...path));
  }

  /** As `absolute`, but the file itself may be a link. */
  entry(path: string): string {
    return join(this.absolute(dirname(path)), basename(path));
  }

  has(...path: string[]): boolean {
    return existsSync(this.absolute(...path));
  }

  get refs(): RefFiles {
    return new RefFiles(this.workspace, this.inside('.git'));
  }
}

/** The folder of a turn's checkouts. A thread's turns run one at a time, so no two turns ever share it. */
export function checkoutsOf({ chatId, thread }: Pick<Turn, 'chatId' | 'thread'>): string {
  return join('checkouts', hash('sha256', `${chatId} ${thread}`).slice(0, 10));
}
