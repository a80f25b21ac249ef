import {
  closeSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  rmSync,
  type Stats,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { confinedPath, readConfined } from '../../base/confined-path.ts';
import { decodeText } from '../../base/decode.ts';
import { codeOf, Fault, messageOf } from '../../base/errors.ts';
import type { Attempt } from '../../core/runner/ability.ts';
import { findTurn } from '../../core/turns/turn.ts';
import type { Reader } from '../../db/tables.ts';
import type { Plan } from '../plans/index.ts';
import { plannedMessagesOf } from './commands.ts';

const FOLDER = 'messages/planned';
const NAME = /^([0-9a-f-]{36})-(\d+)\.json$/;
const MAX_BYTES = 4 * 2 ** 20;
const MAX_COMMANDS = 100;

const Contents = z.object({ commands: z.array(z.unknown()).nullish() });

/**
 * The file through which a harness without our tools changes its plans. Nearly every attempt has one and leaves
 * it alone, so that case takes only a few synchronous calls.
 */
export class Sidecar {
  readonly path: string;
  readonly #workspace: string;
  readonly #name: string;
  readonly #written: Stats;

  constructor({ id, agent }: Attempt, plans: Plan[]) {
    const folder = confinedPath(agent.workspace, FOLDER);
    this.#workspace = agent.workspace;
    this.#name = `${id}.json`;
    this.path = join(folder, this.#name);

    const currentPlannedMessages = plannedMessagesOf(plans);
    const contents = { version: 1, agentPermanentId: agent.id, currentPlannedMessages, commands: [] };
    const file = create(folder, this.path);
    try {
      writeFileSync(file, `${JSON.stringify(contents, null, 2)}\n`);
      this.#written = fstatSync(file);
    } finally {
      closeSync(file);
    }
  }

  async readCommands(): Promise<unknown[]> {
    try {
      const now = lstatSync(this.path, { throwIfNoEntry: false });
      if (!now || (now.size === this.#written.size && now.ctimeMs === this.#written.ctimeMs)) return [];
      return parse(await readConfined(this.#workspace, `${FOLDER}/${this.#name}`, MAX_BYTES));
    } catch (error) {
      const message = `The plans file could not be read, so no plan was changed through it. ${messageOf(error)}`;
      throw new Fault('invalid', 'unreadable_sidecar', message, { cause: error });
    }
  }

  remove(): void {
    removeFrom(this.#workspace, this.#name);
  }
}

/** An exclusive create follows no link. */
function create(folder: string, path: string): number {
  try {
    return openSync(path, 'wx');
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
    mkdirSync(folder, { recursive: true });
    return openSync(path, 'wx');
  }
}

function parse(bytes: Buffer): unknown[] {
  const contents = Contents.safeParse(JSON.parse(decodeText(bytes)));
  if (!contents.success) throw new Error('It must be an object with a list named "commands".');

  const commands = contents.data.commands ?? [];
  if (commands.length > MAX_COMMANDS) {
    throw new Error(`It has more than the limit of ${MAX_COMMANDS} commands.`);
  }
  return commands;
}

function removeFrom(workspace: string, name: string): void {
  rmSync(join(confinedPath(workspace, FOLDER), name), { force: true, recursive: true });
}

/** Removes the sidecars that a crash left. The agent's other chats may be using theirs. */
export async function sweepSidecars(reader: Reader, workspace: string): Promise<void> {
  const folder = confinedPath(workspace, FOLDER);
  if (!lstatSync(folder, { throwIfNoEntry: false })) return;

  for (const name of readdirSync(folder)) {
    const [, turnId, fence] = NAME.exec(name) ?? [];
    if (!turnId) continue;

    const turn = await findTurn(reader, turnId);
    if (turn?.state !== 'running' || turn.fence !== Number(fence)) removeFrom(workspace, name);
  }
}
