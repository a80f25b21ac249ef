import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { replaceFile } from '../base/replace-file.ts';

/** How the command line finds the running server, and proves that it is the project's owner. */
export interface ServerFile {
  url: string;
  key: string;
  pid: number;
  /** It lasts only as long as the command that started it. */
  isPrivate: boolean;
}

/** It may be left over from a server that was killed. */
export function readServerFile(dataDir: string): ServerFile | undefined {
  try {
    return JSON.parse(readFileSync(join(dataDir, 'server.json'), 'utf8'));
  } catch {
    return undefined;
  }
}

/** Returns the function that removes it, unless another server has written its own since. */
export function writeServerFile(dataDir: string, content: ServerFile): () => void {
  const path = join(dataDir, 'server.json');
  // One that a killed server left would pass its mode on, and this one holds the owner's key.
  if (existsSync(path)) chmodSync(path, 0o600);
  replaceFile(path, `${JSON.stringify(content, null, 2)}\n`, 0o600);

  return () => {
    if (readServerFile(dataDir)?.key === content.key) rmSync(path, { force: true });
  };
}
