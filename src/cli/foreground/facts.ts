import { withLocalTimes } from '../../base/time-zone.ts';
import { describeHold } from '../../core/accounts/holds.ts';
import type { Limits } from '../../core/settings.ts';
import { describeAmount } from '../../core/spend/budget.ts';
import { commandSandboxObstacle } from '../../harness/command-sandbox.ts';
import { describeDefault } from '../../harness/summary.ts';
import type { RunningServer } from '../../server/start.ts';

/** Something that whoever starts a server should know about it. */
export interface Fact {
  text: string;
  isWarning?: boolean;
}

const BILLING: Record<string, string> = {
  subscription: 'on a subscription',
  tokens: 'billed by the token',
  unknown: 'billing unknown',
};

const REACH =
  'Any command that an agent runs can read and change all that your user can: .env, the database, your keys and your files.';

type Core = RunningServer['core'];

export async function factsOf(core: Core): Promise<Fact[]> {
  await core.worker.harnessesChecked();
  const holds = core.holds
    .active()
    .map((hold) => ({ text: withLocalTimes(describeHold(hold), core.timeZone()), isWarning: true }));
  return [...(await (core.config.demo ? ofDemo() : ofHarness(core))), ...holds];
}

async function ofDemo(): Promise<Fact[]> {
  const { SCENES } = await import('../../ops/demo/scenes.ts');
  const prompts = SCENES.filter(({ isOffered }) => isOffered).map(({ prompt }) => `"${prompt}"`);

  return [
    { text: 'Demo: replies are scripted. No model is called, and nothing is billed.', isWarning: true },
    { text: `Ask the Guide: ${prompts.join(', ')}` },
  ];
}

async function ofHarness({ harnesses, config, settings }: Core): Promise<Fact[]> {
  const harness = await describeDefault(harnesses);
  const facts: Fact[] = [];
  if (harness?.isUsable) {
    facts.push({
      text: `Harness: ${harness.name}, ${harness.model ?? 'its default model'}, ${BILLING[harness.billing]}`,
    });
  }

  facts.push(ofCeilings(settings.current));

  const obstacle = await obstacleOf(harnesses, harness?.isUsable ? harnesses.default : undefined);
  if (!obstacle) {
    const text = 'Sandbox: on. An agent sees its own workspace, and reaches only the hosts that you allow.';
    return [...facts, { text }];
  }

  const target = harness?.isUsable ? harnesses.default : undefined;
  const probe = target && (await harnesses.probe(target));
  if (target && probe?.usable && !(await commandSandboxObstacle(harnesses, target, probe.version))) {
    const text = `Sandbox: ${target.name} confines its own commands under PERMISSIONS workspace. "retinue doctor" says what each agent can reach.`;
    return [...facts, { text }];
  }

  const consequence = config.sandbox === 'on' ? 'With --sandbox on, turns wait until then.' : REACH;
  return [...facts, { text: `Agents are not sandboxed. ${obstacle} ${consequence}`, isWarning: true }];
}

function ofCeilings({ usdPerTurn, usdPerMonth, usdPerPersonPerMonth }: Limits): Fact {
  const named = Object.entries({
    turn: usdPerTurn,
    month: usdPerMonth,
    'person per month': usdPerPersonPerMonth,
  })
    .flatMap(([per, amount]) => (amount === null ? [] : `${describeAmount(amount, 'dollars')} per ${per}`))
    .join(', ');

  return named
    ? { text: `Ceilings: ${named}, where billed by the token. Change them under Settings, Limits.` }
    : { text: 'No ceiling limits spending. Set one under Settings, Limits.', isWarning: true };
}

async function obstacleOf(
  harnesses: Core['harnesses'],
  target: Core['harnesses']['default'],
): Promise<string | undefined> {
  if (target) {
    const probe = await harnesses.probe(target);
    return harnesses.sandboxObstacle(target, probe.usable && probe.confinable);
  }
  if (harnesses.host.sandboxMode === 'off') return 'The sandbox is off.';

  const sandbox = await harnesses.sandbox();
  return sandbox.works ? undefined : sandbox.reason;
}
