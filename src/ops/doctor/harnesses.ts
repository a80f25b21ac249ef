import type { Definition } from '../../book/definition.ts';
import { DEFAULT_MODEL } from '../../book/model-line.ts';
import { capabilitiesOf } from '../../harness/capabilities.ts';
import { commandSandboxObstacle } from '../../harness/command-sandbox.ts';
import type { Probe, Target } from '../../harness/contract.ts';
import { accountOf, DETECTED_HARNESSES, type Harnesses } from '../../harness/harnesses.ts';
import { type Finding, finding } from './finding.ts';

const BILLING = { subscription: ', on a subscription', tokens: ', billed by the token', unknown: '' };
const REACH =
  'Outside the sandbox, a command that you approve or ALLOW, a "command" harness and an agent with PERMISSIONS full ' +
  "can read and change all that your user can: .env, the database, the books and other agents' workspaces.";

interface Examined {
  target: Target;
  probe: Probe;
  /** `first`: some agent is answered by it. */
  use: 'first' | 'fallback' | 'none';
}

/** `troubleOf` says what turns have found that a probe cannot, such as a key that is refused. */
export async function examineHarnesses(
  harnesses: Harnesses,
  definitions: Definition[],
  troubleOf: (target: Target) => string | undefined,
): Promise<Finding[]> {
  const all = await examineAll(harnesses, definitions);
  const isMissingDefault = !harnesses.default;

  // While something answers, what was never set up and is not asked for needs no remedy of its own.
  const isAbsent = ({ target, probe, use }: Examined): boolean =>
    !isMissingDefault &&
    use === 'none' &&
    !probe.usable &&
    (probe.failure.kind === 'not-installed' || capabilitiesOf(target).isBareModel);
  const absent = all.filter(isAbsent).map(({ target }) => target.name);

  const findings = all
    .filter((one) => !isAbsent(one))
    .map((one) => describe(one, harnesses.default, troubleOf(one.target)));
  if (isMissingDefault) {
    const isNeeded = definitions.length === 0 || definitions.some((book) => book.harnesses.length === 0);
    const message =
      'Nothing can answer a book with no HARNESS. Run "retinue connect", or mend any one of those below.';
    findings.unshift(finding('Harness', isNeeded ? 'failed' : 'warning', message));
  }
  if (absent.length > 0) {
    findings.push(finding('Others', 'ok', `Not set up, and not needed: ${absent.join(', ')}.`));
  }
  return [...findings, await examineSandbox(harnesses, all)];
}

/** Probes afresh, which also tells a running server of a login that was made since it last looked. */
async function examineAll(harnesses: Harnesses, definitions: Definition[]): Promise<Examined[]> {
  const byDefault = await harnesses.detect();
  const lineups = [byDefault ? [byDefault] : [], ...definitions.map((book) => harnesses.lineupOf(book))];
  const candidates = [
    ...lineups.flatMap((lineup) => lineup.slice(0, 1)).map((target) => ({ target, use: 'first' as const })),
    ...lineups.flatMap((lineup) => lineup.slice(1)).map((target) => ({ target, use: 'fallback' as const })),
    ...DETECTED_HARNESSES.map((name) => ({ target: plainTarget(harnesses, name), use: 'none' as const })),
  ];

  const byAccount = new Map<string, Omit<Examined, 'probe'>>();
  for (const one of candidates) {
    if (!byAccount.has(accountOf(one.target))) byAccount.set(accountOf(one.target), one);
  }

  return Promise.all(
    [...byAccount.values()].map(async (one) => {
      harnesses.doubt(one.target);
      return { ...one, probe: await harnesses.probe(one.target) };
    }),
  );
}

export function plainTarget({ host }: Harnesses, name: Target['name']): Target {
  return { name, args: [], dir: host.projectDir, model: DEFAULT_MODEL };
}

function describe(
  { target, probe, use }: Examined,
  byDefault: Target | undefined,
  trouble?: string,
): Finding {
  if (!probe.usable) {
    return finding(labelOf(target), use === 'first' ? 'failed' : 'warning', probe.failure.message);
  }

  if (trouble)
    return finding(labelOf(target), 'warning', `It is set up, but ${trouble}. The cause is below.`);

  const state = describeUsable(probe);
  const isDefault = byDefault !== undefined && accountOf(byDefault) === accountOf(target);
  return finding(labelOf(target), 'ok', isDefault ? `${state} It answers books with no HARNESS.` : state);
}

export function describeUsable({ version, billing }: Extract<Probe, { usable: true }>): string {
  return `${version ? `Version ${version} is ready` : 'Ready'}${BILLING[billing]}.`;
}

async function examineSandbox(harnesses: Harnesses, all: Examined[]): Promise<Finding> {
  const { sandboxMode } = harnesses.host;
  const lacking = (cause: string): Finding =>
    sandboxMode === 'on'
      ? finding('Sandbox', 'failed', `${cause} With --sandbox on, turns wait until then.`)
      : finding('Sandbox', 'warning', `${cause} ${REACH}`);

  if (sandboxMode === 'off') return lacking('It is off. Start with --sandbox auto to use it.');
  const sandbox = await harnesses.sandbox();
  const own = await describeOwnSandboxes(
    harnesses,
    all.filter(({ probe }) => !sandbox.works || (probe.usable && !probe.confinable)),
  );
  if (!sandbox.works) return lacking([...new Set([sandbox.reason, ...own])].join(' '));

  const outside = all.filter(({ probe, use }) => use !== 'none' && probe.usable && !probe.confinable);
  const obstacles = await Promise.all(outside.map(({ target }) => harnesses.sandboxObstacle(target, false)));
  return obstacles.length > 0
    ? lacking(`bubblewrap works, but ${[...new Set(obstacles), ...own].join(' ')}`)
    : finding(
        'Sandbox',
        'ok',
        'bubblewrap works. Agents write only their own workspace, and cannot read the project.',
      );
}

/** What the harnesses that are outside our sandbox do for themselves, or lack for it. */
async function describeOwnSandboxes(harnesses: Harnesses, outside: Examined[]): Promise<string[]> {
  const sentences = new Set<string>();
  for (const { target, probe, use } of harnesses.host.sandboxMode === 'auto' ? outside : []) {
    if (use === 'none' || !probe.usable || !(await harnesses.driver(target.name)).commandSandbox) continue;

    const obstacle = await commandSandboxObstacle(harnesses, target, probe.version);
    sentences.add(
      obstacle ?? `Under PERMISSIONS workspace, ${target.name} confines its own commands, which run unasked.`,
    );
  }
  return [...sentences];
}

function labelOf({ name, args }: Target): string {
  return [name, ...args.slice(0, 1)].join(' ');
}
