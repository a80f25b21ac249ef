import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { confinedPath, writeConfined } from '../../base/confined-path.ts';
import type { Launch } from '../../process/child.ts';
import { confine } from '../../process/sandbox.ts';
import { confinementOf } from '../confinement.ts';
import type { Host, SessionSpec } from '../contract.ts';
import type { Preparation, Profile } from './profile.ts';
import { homeOf, locate, signInOf } from './sign-in.ts';
import { fenceOff, placeSettings, refusePlantedConfig } from './workspace.ts';

export interface PreparedLaunch {
  launch: Launch;
  /** For when the process has ended. */
  cleanUp(): void;
}

const AS_WRITTEN: Preparation = { args: [], env: {}, files: {} };

/** Instructions and tokens go in files of a private folder: never in arguments, nor in the user's own settings. */
export async function prepareLaunch(
  host: Host,
  profile: Profile,
  spec: SessionSpec,
): Promise<PreparedLaunch> {
  const program = locate(host, profile, spec);
  const signIn = signInOf(host, profile, spec.confinement !== null);

  // A confined agent can write its state, so a process outside the sandbox never takes that for its home.
  const home = spec.confinement ? confinedPath(spec.stateDir, spec.name) : homeOf(spec.env);
  if (spec.confinement) mkdirSync(home, { recursive: true });

  const runDir = mkdtempSync(join(tmpdir(), 'retinue-acp-'));
  const cleanUp = (): void => rmSync(runDir, { recursive: true, force: true });

  try {
    const { allowCredits } = host;
    const gateway = await spec.gateway.open(spec.confinement !== null);
    const setting = {
      spec,
      runDir,
      home,
      allowCredits,
      usesKey: signIn.confinable,
      env: signIn.env,
      gateway,
    };
    const { args, env, files, workspaceFiles = {}, reach } = profile.product?.prepare(setting) ?? AS_WRITTEN;

    refusePlantedConfig(profile, spec, Object.keys(workspaceFiles));
    await placeSettings(spec.workspace, workspaceFiles);
    for (const [name, content] of Object.entries(files)) {
      await writeConfined(runDir, name, typeof content === 'string' ? content : JSON.stringify(content));
    }

    const unconfined = {
      command: program.command,
      args: [...program.args, ...args],
      cwd: spec.workspace,
      env: { ...spec.env, ...signIn.env, ...env, ...fenceOff(spec.workspace), HOME: home },
    };
    const allowed = confinementOf(spec, { reach });
    // Cline takes a lock beside its MCP settings.
    const confinement = allowed && {
      ...allowed,
      readable: [...allowed.readable, ...program.files],
      writable: [...allowed.writable, runDir],
    };

    return { launch: confine(unconfined, confinement), cleanUp };
  } catch (error) {
    cleanUp();
    throw error;
  }
}
