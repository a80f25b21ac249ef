import { join } from 'node:path';
import { MINUTE_MS } from '../../../base/clock.ts';
import { messageOf } from '../../../base/errors.ts';
import { fenced } from '../../../base/fenced.ts';
import { paragraphs } from '../../../base/text.ts';
import type { Core } from '../../../core/core.ts';
import type { Attempt } from '../../../core/runner/ability.ts';
import { environmentOf } from '../../../core/runner/session-spec.ts';
import { useStateFolder } from '../../../core/runner/state-folder.ts';
import { describeExit } from '../../../process/child.ts';
import { runProgram } from '../../../process/run-program.ts';
import { confine } from '../../../process/sandbox.ts';
import type { Checkout } from './checkout.ts';
import type { Ready } from './checkouts.ts';
import { findCheckout, updateCheckout } from './record.ts';

const TIMEOUT_MS = 20 * MINUTE_MS;
const SHOWN_CHARS = 2000;
/** Only those that hold downloads. What a checkout needs later must be inside it. */
const CACHE_VARIABLES = {
  npm_config_cache: 'npm',
  YARN_CACHE_FOLDER: 'yarn',
  BUN_INSTALL_CACHE_DIR: 'bun',
  PIP_CACHE_DIR: 'pip',
  UV_CACHE_DIR: 'uv',
};

/** Returns what the agent should know. */
export async function setUpOnce(
  core: Core,
  attempt: Attempt,
  { checkout, made }: Ready,
  words: string[],
): Promise<string> {
  if ((await findCheckout(core.db, checkout))?.isSetUp) return '';
  const command = words.join(' ');

  // After a run that was cut off, the scripts that it starts may be the agent's own.
  if (!made && !attempt.confinement) {
    const decision = await attempt.approve({ kind: 'command', command, tool: 'setup', input: { command } });
    if (!decision.allowed) return `Its setup, "${command}", has not run. ${decision.reason}`;
  }

  const failure = await runSetup(core, attempt, checkout, words);
  await core.db.write((tx) => updateCheckout(tx, checkout, { isSetUp: 1 }));
  if (!failure) return `Its setup, "${command}", has run.`;

  const notice = `The setup of ${checkout.path}, "${command}", failed and is not run again. ${failure}`;
  attempt.warn(notice);
  return notice;
}

/** Runs a project's `setup=`, and says why if it failed. Throws if the attempt is stopped first. */
async function runSetup(
  { config, supervisor }: Core,
  attempt: Attempt,
  checkout: Checkout,
  [command = '', ...args]: string[],
): Promise<string | undefined> {
  const { agent, signal } = attempt;
  const cache = useStateFolder(config.dataDir, agent.workspace, 'packages', attempt.turn);

  const caches = Object.entries(CACHE_VARIABLES).map(([name, folder]) => [name, join(cache, folder)]);
  const env = { ...environmentOf(agent, config.environment()), ...Object.fromEntries(caches), CI: '1' };
  const confinement = attempt.confinement && {
    ...attempt.confinement,
    writable: [agent.workspace, cache],
    readable: [checkout.repository.dir],
  };

  try {
    const launch = confine({ command, args, cwd: checkout.absolute(), env }, confinement);
    const finished = await runProgram(supervisor, launch, {
      timeoutMs: TIMEOUT_MS,
      maxOutputChars: 2 ** 25,
      signal,
    });
    signal.throwIfAborted();
    if (finished.code === 0) return undefined;

    const output = attempt.redactor.text(`${finished.stdout}\n${finished.stderr}`).trim().slice(-SHOWN_CHARS);
    return paragraphs(
      finished.cutOff === 'time'
        ? `It took over ${TIMEOUT_MS / MINUTE_MS} minutes.`
        : `It ${describeExit(finished)}.`,
      output && fenced(output),
      confinement &&
        agent.definition.network.length === 0 &&
        'If it downloads packages, the book needs the line "NETWORK packages".',
    );
  } catch (error) {
    signal.throwIfAborted();
    return messageOf(error);
  }
}
