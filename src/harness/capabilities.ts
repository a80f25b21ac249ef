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
  /** Someone's own code, which may parse its message and need not have a model. */
  isProgram: boolean;
  /** Whether it puts what it wants to do to the agent's `PERMISSIONS`. */
  asksFirst: boolean;
  /** Whether it can tell how many tokens it used. */
  reportsUsage: boolean;
  /** Whether its protocol has a place for images. Its model may still refuse them. */
  takesImages: boolean;
  /** Where it lists and reads the skills in `SessionSpec.skillsDir` by itself. */
  loadsSkills: 'anywhere' | 'in-the-sandbox' | 'nowhere';
}

/**
 * Some cannot load our skills without those of their home or workspace. Outside the sandbox that would show the user's
 * own, and one that an agent wrote could allow it tools. Gemini CLI cannot be given a folder, and OpenCode
 * loads no skill without ripgrep, which it would download.
 */
const LOADS_SKILLS: Partial<Record<Target['name'], Capabilities['loadsSkills']>> = {
  'claude-code': 'anywhere',
  'openai-codex': 'anywhere',
  'qwen-code': 'in-the-sandbox',
  'github-copilot': 'in-the-sandbox',
  cline: 'in-the-sandbox',
};

export function capabilitiesOf({ name, args, model }: Target): Capabilities {
  const isBareModel = name === 'api';
  const isProgram = name === 'command' || name === 'langgraph';
  const isRemote = name === 'langgraph' && isUrl(args[0] ?? '');

  return {
    hasTools: !isProgram && model.hasTools,
    writesFiles: isBareModel ? model.hasTools : !isRemote,
    isBareModel,
    isProgram,
    asksFirst: !isProgram,
    reportsUsage: name !== 'command',
    takesImages: name !== 'command',
    loadsSkills: LOADS_SKILLS[name] ?? 'nowhere',
  };
}

export const KEEPER_OF_DATA: Target['name'] = 'langgraph';

/** Whether its state folder holds more than conversations that we could tell it again: a graph has its store there. */
export function keepsOwnData(name: string): boolean {
  return name === KEEPER_OF_DATA;
}

/** The harness that answers through any Chat Completions server. */
export const BARE_MODEL: HarnessChoice = { name: 'api', args: [], model: null, dir: '.' };
