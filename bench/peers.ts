// Retinue, the floor, LangGraph's development server and OpenClaw, on the same work and the same Node.
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../src/base/package.ts';
import { installPeer, installRetinue } from './peers/install.ts';
import type { Results } from './peers/race.ts';
import { report } from './peers/report.ts';
import type { Bench } from './support/bench.ts';

/** Runs the command after it in a network that has only loopback. Both peers call home by default. */
const ISOLATE = [
  '--map-root-user',
  '--net',
  'sh',
  '-c',
  'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"',
  'sh',
];

export default async function (bench: Bench): Promise<void> {
  const isIsolated = spawnSync('unshare', [...ISOLATE, 'true']).status === 0;
  if (!isIsolated && !process.env.RETINUE_BENCH_OPEN_NETWORK) {
    throw new Error(
      'The peers cannot be kept off the network: that needs unshare, ip and user namespaces. ' +
        "To rely on the peers' own switches instead, set RETINUE_BENCH_OPEN_NETWORK=1.",
    );
  }

  const installedMib = {
    retinue: installRetinue(bench.folder()),
    floor: 0,
    langGraph: installPeer('langgraph'),
    openClaw: installPeer('openclaw'),
  };

  // Or the first to be measured would wait for the disk to take in the installations.
  execFileSync('sync');

  const file = join(bench.folder(), 'results.json');
  const node = join(pinnedNodeFolder(), 'node');
  const race = ['--import', 'tsx', 'bench/peers/race.ts', file, ...(bench.isQuick ? ['--quick'] : [])];
  const options = { cwd: packagePath(), stdio: 'inherit' } as const;
  if (isIsolated) execFileSync('unshare', [...ISOLATE, node, ...race], options);
  else execFileSync(node, race, options);

  const results: Results = JSON.parse(readFileSync(file, 'utf8'));
  report(bench, results, installedMib);
}

/** OpenClaw needs Node 24, so all four get it. */
function pinnedNodeFolder(): string {
  const args = [packagePath('test/binaries/node/path.mjs'), '24'];
  return execFileSync(process.execPath, args, { encoding: 'utf8' }).trim();
}
