import type { Environment } from '../../process/environment.ts';
import type { Reach } from '../../process/network/door.ts';
import type { SessionSpec } from '../contract.ts';
import type { Gateway } from '../gateway/gateway.ts';

/** How one harness differs from what the Agent Client Protocol alone would lead us to expect. */
export interface Profile {
  title: string;
  /** What it takes to run the harness. `acp COMMAND` has none: its book says all. */
  product?: Product;
  /** What `Product.prepare` has seen to, and so need not go through the protocol. */
  setAtLaunch: ('instructions' | 'model' | 'thinking' | 'our-tools')[];
  /** Whether it cannot be told to trust our tools, so that its requests for them are known by name. */
  asksAboutOurTools?: boolean;
  /** Its tool that loads a skill, if it asks before using that. */
  skillTool?: string;
  /** Whether its usage is the total of the process so far. */
  countsCumulatively?: boolean;
  /** Whether it puts its own `Info:` and `Error:` lines in the reply. */
  speaksInReply?: boolean;
  /** Whether it says that it accepts images, and then reads only the text of a prompt. */
  dropsImages?: boolean;
  /** Where it hides a tool's name, if not in the title. */
  toolName?(callId: string): string;
  /** What it would load from the workspace and then obey without asking: hooks, plugins, settings. */
  configPaths: string[];
}

interface Product {
  program: string;
  npmPackage: string;
  signIn: {
    /** Files in the user's home that show a login. They are looked for, and never opened. */
    logins: string[];
    /**
     * Files of settings, which the harness may write merely by being run. They can name a model that needs no key,
     * so they serve for want of one. They go before a key only if they hold one themselves.
     */
    settings?: { paths: string[]; holdKey(text: string): boolean };
    /** Variables that sign it in. */
    keys: RegExp;
    /** Variables that go with a key. With a login they could send its token, or the key, to the wrong vendor. */
    withKey?: RegExp;
    /** Variables that mean something to this harness alone, and are always passed. */
    own?: RegExp;
    /** Set if a key goes before a login, with how that key is billed. */
    prefersKey?: { billing: 'tokens' | 'unknown' };
    /** Whether it is paid for by a subscription, given those of `keys` that it is passed. */
    isSubscription?(keys: Environment): boolean;
    remedy: string;
  };
  prepare(setting: Setting): Preparation;
}

export interface Setting {
  spec: SessionSpec;
  /** A private folder for this process's `files`. */
  runDir: string;
  home: string;
  usesKey: boolean;
  allowCredits: boolean;
  /** What the sign-in passes on. */
  env: Environment;
  gateway: Gateway;
}

export interface Preparation {
  args: string[];
  /** Wins over the sign-in's, so this is where placeholders go. */
  env: Environment;
  reach?: Reach;
  /** Relative to `runDir`. An object is written as JSON. */
  files: Record<string, string | object>;
  /** For a harness that takes settings from nowhere else. They must be the same for all of an agent's chats. */
  workspaceFiles?: Record<string, object>;
}

/** `--name=value`, if there is a value. Joined, so that no value can pass for a flag. */
export function flag(name: string, value: string | null): string[] {
  return value === null ? [] : [`--${name}=${value}`];
}
