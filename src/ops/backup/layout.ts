import { join } from 'node:path';
import * as z from 'zod';
import { filesDirOf } from '../../core/chats/files.ts';
import { REPOSITORIES } from '../../features/projects/folder.ts';
import type { Config } from '../../server/config.ts';

// A backup is a gzipped tar of these.

export const MANIFEST = 'backup.json';
export const SNAPSHOT = 'retinue.sqlite';

export const Manifest = z.object({
  format: z.int(),
  retinue: z.string(),
  createdAt: z.string(),
  /** The target of each symbolic link, by its path. Tar would refuse or alter those that lead outside. */
  links: z.record(z.string(), z.string()),
});
export type Manifest = z.infer<typeof Manifest>;
export const BACKUP_FORMAT = 1;

/** Each folder's name in a backup, and its place in a project. */
export function foldersOf({ projectDir, dataDir }: Config): [name: string, path: string][] {
  return [
    ['agents', join(projectDir, 'agents')],
    ['workspaces', join(dataDir, 'agents')],
    ['repositories', join(dataDir, REPOSITORIES)],
    ['files', filesDirOf(dataDir)],
    ['state', join(dataDir, 'state')],
  ];
}
