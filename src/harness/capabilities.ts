import type { HarnessChoice } from '../book/definition.ts';
import { isUrl } from '../book/references.ts';
import type { Target } from './contract.ts';
/** What the rest of the server may know of a harness, in place of its name. */
export interface Capabilities {
  /** Whether it is known to be given our tools. */
  hasTools: boolean;
  /** Whether it can write files in the workspace. */
  writesFiles: boolean;
  /** A model with nothing around it. We make each of its calls, and it may be too small to use a tool well. */
  isBareModel: boolean;
  /** Whether it puts what it wants to do to the agent's `PERMISSIONS`. */
  asksFirst: boolean;
  /** Whether it can tell how many tokens it used. */
  reportsUsage: boolean;
  /** Whether its protocol has a place for images. Its model may still refuse them. */
  takesImages: boolean;
  /** Whether it lists and reads the skills in `SessionSpec.skillsDir` by itself. */
  loadsSkills: boolean;
}

export function capabilitiesOf({ name, args, model }: Target): Capabilities {
  const isBareModel = name === 'api';
  const isRemote = name === 'langgraph' && isUrl(args[0] ?? '');

  return {
    hasTools: name !== 'command' && name !== 'langgraph' && model.hasTools,
    writesFiles: isBareModel ? model.hasTools : !isRemote,
    isBareModel,
    asksFirst: name !== 'command' && name !== 'langgraph',
    reportsUsage: name !== 'command',
    takesImages: name !== 'command',
    loadsSkills: name === 'claude-code' || name === 'openai-codex',
  };
}

/** The harness that answers through any Chat Completions server. */
export const BARE_MODEL: HarnessChoice = { name: 'api', args: [], model: null, dir: '.' };
