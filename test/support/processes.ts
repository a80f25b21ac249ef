import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect } from 'vitest';
import { isInside } from '../../src/base/confined-path.ts';
import { readProcessTable } from '../../src/process/process-table.ts';

/** Those of the processes that still live. */
export function living(pids: number[]) {
  return readProcessTable()
    .map(({ pid }) => pid)
    .filter((pid) => pids.includes(pid));
}

/** Our id for the process that works under `dir` and, perhaps in a namespace, knows itself as `ownId`. */
export function outerPid(dir: string, ownId: number) {
  const isIt = ({ pid }: { pid: number }) => {
    try {
      const innermost = /^NSpid:.*\s(\d+)$/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1];
      return Number(innermost) === ownId && isInside(dir, readlinkSync(`/proc/${pid}/cwd`));
    } catch {
      return false;
    }
  };
  return process.platform === 'linux' ? readProcessTable().find(isIt)?.pid : ownId;
}

/** Waits for a file to list that many ids, of processes that work in its folder. */
export async function pidsIn(path: string, count: number) {
  const read = () =>
    existsSync(path) ? readFileSync(path, 'utf8').split(/\s+/).filter(Boolean).map(Number) : [];
  await expect.poll(read).toHaveLength(count);
  return read().map((pid) => outerPid(dirname(path), pid) ?? pid);
}

/** JavaScript that starts a tool in a session of its own, as harnesses do, and lists both ids in `pids`. */
export const START_TOOL = `
  const tool = require('child_process').spawn('sleep', ['600'], { detached: true, stdio: 'ignore' });
  require('fs').appendFileSync('pids', process.pid + ' ' + tool.pid + '\\n');`;

/** A project whose agent Helper is answered by a Node script, which has `input` and `text`, the last message. */
export function commandAgent(script: string, book = '') {
  return {
    'agents/helper.book': `Helper\n\nHARNESS command ./harness.cjs\n${book}`,
    'agents/harness.cjs': `#!/usr/bin/env node
      const fs = require('fs');
      const input = JSON.parse(fs.readFileSync(0, 'utf8'));
      const { text } = input.messages.at(-1);
      ${script}`,
  };
}
