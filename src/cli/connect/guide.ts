import { Fault } from '../../base/errors.ts';
import { BARE_MODEL, capabilitiesOf } from '../../harness/capabilities.ts';
import {
  type Connectable,
  OFFERS,
  problemWith,
  type Setting,
  type Way,
} from '../../harness/connect/offers.ts';
import type { Probe } from '../../harness/contract.ts';
import { accountOf, DETECTED_HARNESSES, type Harnesses } from '../../harness/harnesses.ts';
import { requireAnswering } from '../../ops/connect/answering.ts';
import { saveInProject } from '../../ops/connect/env-edit.ts';
import { withHarnesses } from '../../ops/doctor/alone.ts';
import { describeUsable, plainTarget } from '../../ops/doctor/harnesses.ts';
import type { Environment } from '../../process/environment.ts';
import type { Config } from '../../server/config.ts';
import { prepareDataDir } from '../../server/data-dir.ts';
import { findServer } from '../client.ts';
import type { Dialogue, Question } from './dialogue.ts';

interface Guide {
  config: Config;
  dialogue: Dialogue;
  /** The variables of the command itself, which go before those of `.env`. */
  ownEnv: Environment;
}

/** Takes a person from nothing to a harness that is ready. Calls no model. */
export function connect(guide: Guide, named: Connectable | undefined): Promise<void> {
  const { config, dialogue } = guide;

  return withHarnesses(config, async (harnesses) => {
    const name = named ?? (await chooseHarness(dialogue, harnesses));
    const { title, ways } = OFFERS[name];

    const before = await probe(harnesses, name);
    if (!before.usable && before.failure.kind === 'not-installed') throw notConnected(before.failure.message);
    if (before.usable) dialogue.tell(`${title} works already. ${describeUsable(before)}`);

    const choices = ways.map((way) => ({ value: way, label: way.label }));
    await follow(guide, harnesses, name, await dialogue.choose('How should agents sign in?', choices));

    const after = await probe(harnesses, name);
    if (!after.usable) throw notConnected(after.failure.message);

    dialogue.tell(
      `${title} is connected. ${describeUsable(after)} ${await describeSandbox(harnesses, name, after.confinable)}`,
    );
    await offerAsDefault(guide, harnesses, name);
    await tellServer(guide, accountOf(plainTarget(harnesses, name)));
  });
}

async function chooseHarness(dialogue: Dialogue, harnesses: Harnesses): Promise<Connectable> {
  const choices = DETECTED_HARNESSES.map(async (name) => {
    const found = await probe(harnesses, name);
    const state = found.usable
      ? 'ready'
      : found.failure.kind === 'not-installed'
        ? 'not installed'
        : 'not connected';
    return { value: name, label: `${OFFERS[name].title} (${state})` };
  });
  return dialogue.choose('What should answer your agents?', await Promise.all(choices));
}

async function follow(guide: Guide, { host }: Harnesses, name: Connectable, way: Way): Promise<void> {
  const { config, dialogue } = guide;

  if ('settings' in way) {
    const values: Record<string, string> = {};
    for (const setting of way.settings) {
      values[setting.name] = setting.value ?? (await dialogue.ask(questionOf(setting)));
    }
    if (name === BARE_MODEL.name) requireAnswering(config, values);
    save(guide, values);
  } else if ('everyday' in way) {
    await dialogue.choose(`In another terminal, run "${way.everyday}" and sign in.`, [
      { value: true, label: 'Done' },
    ]);
  } else {
    prepareDataDir(config.dataDir);
    dialogue.tell(
      "This login is Retinue's own, and sandboxed agents can read it. Check that your plan's terms allow unattended use.",
    );
    if (!(await way.login(host, dialogue))) {
      throw notConnected('The sign-in did not finish. Run "retinue connect" again.');
    }
  }
}

function questionOf(setting: Setting): Question {
  const { name, suggestion, isOptional } = setting;
  return {
    message: isOptional ? `${name} (Enter for none)` : name,
    isSecret: /KEY|TOKEN/.test(name),
    suggestion,
    check: (answer) => problemWith(setting, answer),
  };
}

function save({ config, dialogue, ownEnv }: Guide, values: Record<string, string>): void {
  saveInProject(config.projectDir, values);
  dialogue.tell('Saved in .env.');

  for (const [name, value] of Object.entries(values)) {
    if (ownEnv[name] && ownEnv[name] !== value) {
      dialogue.tell(`${name} is also set in this shell, which goes before .env. Run "unset ${name}".`);
    }
  }
}

async function describeSandbox(
  harnesses: Harnesses,
  name: Connectable,
  isConfinable: boolean,
): Promise<string> {
  const target = plainTarget(harnesses, name);
  if (capabilitiesOf(target).isBareModel) return 'Its agents can read and write files, but run no commands.';
  if (!isConfinable) return 'It will use your everyday login, and so run outside the sandbox.';

  const obstacle = await harnesses.sandboxObstacle(target, true);
  return obstacle ? `It will run outside the sandbox: ${obstacle}` : 'It will run in the sandbox.';
}

async function offerAsDefault(guide: Guide, harnesses: Harnesses, name: Connectable): Promise<void> {
  const current = (await harnesses.detect())?.name;
  if (current === undefined || current === name) return;

  const chosen = await guide.dialogue.choose('Which should answer books with no HARNESS line?', [
    { value: name, label: name },
    { value: current, label: `${current}, as now` },
  ]);
  if (chosen !== name) return;

  // The old default's model would mean nothing to the new one.
  save(guide, { RETINUE_HARNESS: name, RETINUE_MODEL: '' });
  guide.dialogue.tell('A server that is running keeps its default until it is restarted.');
}

/** A running server probes again, and its held turns need not wait for their next trial. */
async function tellServer({ config, dialogue }: Guide, account: string): Promise<void> {
  const server = await findServer(config.projectDir);
  if (!server) return dialogue.tell('Next: retinue start');

  await server.get('/api/v1/doctor');
  await server.call('DELETE', `/api/v1/holds?account=${encodeURIComponent(account)}`);
  dialogue.tell(`The server at ${server.url} has been told.`);
}

function probe(harnesses: Harnesses, name: Connectable): Promise<Probe> {
  const target = plainTarget(harnesses, name);
  harnesses.doubt(target);
  return harnesses.probe(target);
}

function notConnected(message: string): Fault {
  return new Fault('unavailable', 'not_connected', message);
}
