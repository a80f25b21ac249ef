import { statfsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { count } from '../../base/text.ts';
import { machineTimeZone, withLocalTimes } from '../../base/time-zone.ts';
import type { Definition } from '../../book/definition.ts';
import { describeHold, type Hold } from '../../core/accounts/holds.ts';
import { type OutageView, outagesOf } from '../../core/accounts/outage-waits.ts';
import { loadLibrary } from '../../core/agents/library.ts';
import type { Core } from '../../core/core.ts';
import { destinationOf } from '../../features/notify/address.ts';
import type { Target } from '../../harness/contract.ts';
import type { Harnesses } from '../../harness/harnesses.ts';
import type { Environment } from '../../process/environment.ts';
import type { Config } from '../../server/config.ts';
import { envWarnings } from '../../server/env-advice.ts';
import { examineAccess } from './access.ts';
import { examineChannels } from './channels.ts';
import { examineDatabase } from './database.ts';
import { type Finding, finding } from './finding.ts';
import { examineHarnesses } from './harnesses.ts';
import { examineKnowledge } from './knowledge.ts';

const LOW_DISK_MIB = 500;

/** Says what works and how to mend the rest. It calls no model, and changes nothing of the project. */
export async function diagnose(config: Config, harnesses: Harnesses, running?: Core): Promise<Finding[]> {
  const library = await loadLibrary({ projectDir: config.projectDir, publicUrl: config.publicUrl });
  const { entries } = library;
  const definitions = entries.flatMap(({ definition }) => definition ?? []);
  const broken = entries.filter(({ definition }) => !definition).map(({ path }) => path);

  // A database that is away has a finding of its own.
  const outages = running ? await outagesOf(running.db).catch(() => []) : [];
  const troubleOf = (target: Target): string | undefined => {
    if (running?.holds.against(target)?.until) return 'it is on hold';
    return outages.some(({ harness }) => harness === target.name) ? 'its model does not answer' : undefined;
  };

  return [
    ...(await examineHarnesses(harnesses, definitions, troubleOf)),
    ...(running?.holds.active() ?? []).flatMap(examineHold),
    ...outages.map(examineOutage),
    await examineDatabase(config, running?.db),
    examineBooks(definitions.length, broken),
    ...(await examineKnowledge(config.projectDir, definitions, running?.db)),
    ...examineAddresses(definitions, harnesses.host.environment()),
    ...(await examineChannels(config, definitions, running)),
    ...envWarnings(config.variables).map((warning) => finding('.env', 'warning', warning)),
    ...examineFolder(config.projectDir),
    ...(await examineAccess(config, library, harnesses, running)),
  ];
}

/** A hold with no end is a probe's, which the harness's own finding has told already. */
function examineHold(hold: Hold): Finding[] {
  return hold.until === null
    ? []
    : [finding('Hold', 'warning', withLocalTimes(describeHold(hold), machineTimeZone()))];
}

function examineOutage({ harness, turns, message }: OutageView): Finding {
  return finding('Outage', 'warning', `${harness} keeps ${count(turns, 'turn')} waiting. ${message}`);
}

/** Sends nothing: that is for `doctor --notify`. */
function examineAddresses(definitions: Definition[], env: Environment): Finding[] {
  const addresses = new Set(definitions.flatMap(({ notify }) => notify.map(({ address }) => address)));

  return [...addresses].flatMap((address) => {
    if (address.startsWith('@')) return [];
    try {
      destinationOf(address, env);
      return [];
    } catch (error) {
      return finding('NOTIFY', 'warning', messageOf(error));
    }
  });
}

function examineBooks(good: number, broken: string[]): Finding {
  if (broken.length > 0) {
    const cause = `${count(broken.length, 'book')} cannot be used, such as ${broken[0]}.`;
    return finding('Books', 'failed', `${cause} Run "retinue check" for the lines at fault.`);
  }
  return good > 0
    ? finding('Books', 'ok', `${count(good, 'book')} in agents/.`)
    : finding('Books', 'warning', 'There is no book in agents/. Run "retinue init" for some to start from.');
}

function examineFolder(projectDir: string): Finding[] {
  const findings: Finding[] = [];

  const env = statSync(join(projectDir, '.env'), { throwIfNoEntry: false });
  if (env?.isFile() && env.mode & 0o004 && process.platform !== 'win32') {
    findings.push(
      finding('.env', 'warning', 'Other users of this machine may read it. Run "chmod 600 .env".'),
    );
  }

  const disk = statfsSync(projectDir);
  const freeMib = Math.floor((disk.bavail * disk.bsize) / 2 ** 20);
  if (disk.blocks > 0 && freeMib < LOW_DISK_MIB) {
    findings.push(
      finding('Disk', 'warning', `Only ${freeMib} MiB are free. Make room before writes start to fail.`),
    );
  }
  return findings;
}
