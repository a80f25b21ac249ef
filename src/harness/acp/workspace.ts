import { lstatSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { isInside, readConfined, writeConfined } from '../../base/confined-path.ts';
import type { Environment } from '../../process/environment.ts';
import type { Action, SessionSpec } from '../contract.ts';
import { HarnessError } from '../warm-session.ts';
import type { Profile } from './profile.ts';

const MAX_SETTINGS_BYTES = 2 ** 16;

/**
 * These harnesses climb from the workspace to the nearest `.env` and `.git`, which would be the project's, with
 * its secrets and instructions. Not all can be told not to, so they are given empty ones to find first.
 */
export function fenceOff(workspace: string): Environment {
  const parent = dirname(workspace);
  mkdirSync(join(parent, '.git'), { recursive: true });
  writeFileSync(join(parent, '.env'), '', { flag: 'a' });

  // OpenCode runs git from the folder where it found `.git`.
  return { GIT_CEILING_DIRECTORIES: [parent, dirname(parent)].join(delimiter) };
}

/** Leaves a file alone if it is right, since the harness of another chat may be reading it. */
export async function placeSettings(workspace: string, files: Record<string, object>): Promise<void> {
  for (const [path, settings] of Object.entries(files)) {
    const text = `${JSON.stringify(settings, null, 2)}\n`;
    const present = await readConfined(workspace, path, MAX_SETTINGS_BYTES).then(String, () => '');
    if (present !== text) await writeConfined(workspace, path, text);
  }
}

/** A hook that an agent wrote in its workspace would run unasked, with all the rights of the server's user. */
export function refusePlantedConfig(profile: Profile, spec: SessionSpec, ours: string[]): void {
  const isPlanted = (path: string): boolean => {
    const entry = lstatSync(join(spec.workspace, path), { throwIfNoEntry: false });
    if (!entry?.isDirectory()) return entry !== undefined && !ours.includes(path);
    return readdirSync(join(spec.workspace, path)).some((name) => isPlanted(`${path}/${name}`));
  };

  const planted = guardedPaths(profile, spec).find(isPlanted);
  if (!planted) return;

  throw new HarnessError(
    'misconfigured',
    `${profile.title} would take ${join(spec.workspace, planted)} for its own settings, which can run commands without approval. Remove it, or run the agent in the sandbox.`,
  );
}

/** Whether the action is an edit that `refusePlantedConfig` would later object to. */
export function plantsConfig(action: Action, profile: Profile, spec: SessionSpec): boolean {
  // Some file systems ignore case.
  const full = (path: string): string => resolve(spec.workspace, path).toLowerCase();
  const isGuarded = (path: string): boolean =>
    guardedPaths(profile, spec).some((guarded) => isInside(full(guarded), full(path)));

  return action.kind === 'edit' && action.paths.some(isGuarded);
}

function guardedPaths({ configPaths }: Profile, { confinement, permissions }: SessionSpec): string[] {
  return confinement || permissions === 'full' ? [] : configPaths;
}
