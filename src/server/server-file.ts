import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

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
  writeFileSync(`${path}.${content.pid}`, `${JSON.stringify(content, null, 2)}\n`, { mode: 0o600 });
  renameSync(`${path}.${content.pid}`, path);

  return () => {
    if (readServerFile(dataDir)?.key === content.key) rmSync(path, { force: true });
  };
}
