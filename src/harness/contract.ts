import type { Clock } from '../base/clock.ts';
import type { Logger } from '../base/logger.ts';
import type { Redactor } from '../base/redactor.ts';
import type { HarnessName, ModelChoice, Permissions, ThinkingLevel } from '../book/definition.ts';
import type { Environment } from '../process/environment.ts';
import type { Confinement } from '../process/sandbox.ts';
import type { Supervisor } from '../process/supervisor.ts';
import type { Gateway } from './gateway/gateway.ts';
import type { Steering } from './steering.ts';

/** The window of a model whose own is not known. */
export const DEFAULT_CONTEXT_TOKENS = 128_000;

/** One way of answering turns. It knows nothing of the database or HTTP. */
export interface Driver {
  /** Whether the harness remembers a conversation by an id, and so is given only the messages that it missed. */
  readonly keepsHistory: boolean;
  /** Whether an attempt that fails leaves its conversation as it was. */
  readonly undoesFailures?: boolean;
  /** What it adds to Retinue's tools, if it runs them itself. It can then go on from `finishedCalls`. */
  readonly ownTools?: { name: string }[];
  readonly commandSandbox?: CommandSandbox;
  /** Finds out whether the target's account can answer, whichever of its models is asked for. Never calls one. */
  probe(target: Target): Promise<Probe>;
  /** How many tokens the target's model takes, for a driver that can find out. Never calls it, and never rejects. */
  windowOf?(target: Target, signal: AbortSignal): Promise<number>;
  /** Cheap: a process starts with the first turn. */
  open(spec: SessionSpec): Session;
  /** Ends whatever the driver shares between its sessions. */
  stop?(): Promise<void>;
}

/** A harness's own sandbox for its commands, which is used where ours cannot be. */
export interface CommandSandbox {
  /** The oldest version that it was tried with. An older one may ignore a setting, and so confine less. */
  since: string;
  /** Programs that it needs on Linux, besides bubblewrap. */
  needs: string[];
}

/** What the server lends to every driver. */
export interface Host {
  supervisor: Supervisor;
  clock: Clock;
  log: Logger;
  /** The server's variables with `.env` as it is now. A driver passes on only those that its harness needs. */
  environment(): Environment;
  /** The runner blanks all that a driver reports. A driver that shortens a text must blank it first. */
  redactor: Redactor;
  projectDir: string;
  /** Holds a folder for each harness that `retinue connect` gave a login of its own. */
  loginsDir: string;
  sandboxMode: 'auto' | 'on' | 'off';
  allowCredits: boolean;
}

export interface Target {
  name: HarnessName;
  args: string[];
  /** The absolute folder that paths among the arguments resolve from. */
  dir: string;
  model: ModelChoice;
}

export type Probe =
  | {
      usable: true;
      billing: 'subscription' | 'tokens' | 'unknown';
      /** Whether it can sign in from inside the sandbox: it has a key, a login of its own, or needs neither. */
      confinable: boolean;
      version?: string;
      /** The address that its calls go to, where that is known. It says who sells the model, or that nobody does. */
      endpoint?: string;
    }
  | { usable: false; failure: Failure };

/** All that is fixed for the life of a harness process. When any of it changes, the session is replaced. */
export interface SessionSpec extends Target {
  instructions: string;
  thinking: ThinkingLevel | null;
  permissions: Permissions;
  usesWeb: boolean;
  /** The hosts that its commands may reach unasked, as after `NETWORK`. */
  hosts: string[];

  workspace: string;
  /** Absolute folders outside the workspace that the agent may read, such as those a consultation lends it. */
  readable: string[];
  /** Those among them that it may change too. */
  writable: string[];
  /** For a harness that `loadsSkills`: a readable folder of `skills/NAME/SKILL.md`, with nothing in them to run. */
  skillsDir?: string;
  /** For what the harness keeps of this agent. It outlives the session, and a confined harness can write it. */
  stateDir: string;
  /** The allow-list, the book's `ENV`, `RETINUE_URL`, `RETINUE_MCP_URL` and `RETINUE_TURN_TOKEN`. */
  env: Environment;
  /** Serves `TurnRequest.tools` over MCP. The token works only during a turn. */
  toolServer: { url: string; token: string };
  confinement: Confinement | null;
  /** Outside our sandbox, what the harness must confine its own commands to. */
  commandConfinement?: Confinement;
  /** Keeps the keys of a harness that calls its model by itself. It is closed with the session. */
  gateway: Gateway;
}

/** A harness's side of one chat. It is given one turn at a time, and is closed after any failure. */
export interface Session {
  /** Reports every fault of the harness as an outcome. Once aborted, returns when its tools have stopped. */
  run(request: TurnRequest): Promise<Outcome>;
  /** Whether a process is kept for the next turn. */
  readonly isWarm: boolean;
  close(): Promise<void>;
}

export interface TurnRequest {
  /** The message to answer, as typed, and then a line with the path of each of its files. */
  text: string;
  files?: AttachedFile[];
  /** Those of its files that the model should be shown, already scaled. */
  images?: ToolImage[];
  /** What changes from turn to turn: the time, plans, memory, and word of an earlier attempt. */
  context: string;
  /** Earlier messages that the harness has not seen, oldest first and already bounded. */
  history: HistoryMessage[];
  /** For a bare model, the calls that its earlier attempts at this turn finished. It goes on after them. */
  finishedCalls?: FinishedCall[];
  /** For a harness that can hold its model to it. The context asks for it too, and the runner checks the reply. */
  format?: ReplyFormat;
  /** How much of a bare model's window to fill: less after each attempt that proved too much for it. */
  maxTokens?: number;
  /** The conversation to continue, from an earlier `conversation` event. */
  conversationId: string | null;
  /** Variables of this attempt, for a harness that starts a process each turn. */
  env: Environment;
  /** Retinue's own, and those of `USE MCP`. It records and permits their calls: a driver neither emits nor asks. */
  tools: OfferedTool[];
  steering?: Steering;
  emit(event: HarnessEvent): void;
  /** Asks the agent's policy, and perhaps a person. May take minutes; denies once the signal aborts. */
  approve(action: Action): Promise<Decision>;
  /** To be asked before each call of the model, by a driver that can. After `false`, the signal has aborted. */
  mayCallModel(): Promise<boolean>;
  signal: AbortSignal;
}

export interface ReplyFormat {
  /** The JSON Schema that the final message must match. Without one, any JSON object will do. */
  schema?: Record<string, unknown>;
  /** The asker vouches that it is within the subset that OpenAI's models can be held to. */
  isStrict: boolean;
  /** An earlier attempt did the work, and then answered in another form. */
  wasMissed?: boolean;
}

export interface HistoryMessage {
  role: 'user' | 'agent';
  text: string;
  files?: AttachedFile[];
  /** Only a user's has any. */
  images?: ToolImage[];
}

export interface AttachedFile {
  /** From the workspace. */
  path: string;
  name: string;
  mediaType: string;
}

export interface FinishedCall {
  name: string;
  input: unknown;
  text: string;
  isError: boolean;
}

export interface OfferedTool {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
  /** Never rejects: a refusal is a result. */
  call(input: unknown): Promise<{ text: string; isError: boolean; images?: ToolImage[] }>;
}

export interface ToolImage {
  mediaType: string;
  /** In base64. */
  data: string;
}

export type HarnessEvent =
  /** The reply is these joined, so a driver puts a blank line between the things that its harness says. */
  | { type: 'text'; text: string }
  /** The text that follows is another message. The last one after a tool call is the turn's final message. */
  | { type: 'message' }
  | { type: 'thinking'; text: string }
  /** The model has written more of a call's arguments, which can take minutes. */
  | { type: 'tool-input'; chars: number }
  | { type: 'tool-start'; id: string; name: string; input: unknown }
  | { type: 'tool-end'; id: string; result: unknown; isError: boolean }
  /** The model that is answering, by its provider's own name for it. */
  | { type: 'model'; name: string }
  /** One call of a model where the driver can tell, and as soon as it can. */
  | ({ type: 'usage' } & Usage)
  | ({ type: 'window' } & UsageWindow)
  | { type: 'conversation'; id: string }
  /** Something that the user should know, such as a setting that this harness ignores. */
  | { type: 'warning'; message: string };

export interface Usage {
  inputTokens: number;
  /** The part of the input that was read from the provider's cache. */
  cachedTokens?: number;
  /** The part that was written to it, which some providers charge more for. */
  cacheWriteTokens?: number;
  outputTokens: number;
  /** `null` if the harness does not say. */
  costUsd: number | null;
  /** The cost is the harness's own sum for the whole turn, its calls that were reported without one included. */
  isCostOfAll?: boolean;
}

/** One of a subscription's allowances, such as that for five hours or for a week. */
export interface UsageWindow {
  name: string;
  usedPercent: number;
  resetsAt: number;
}

/** Something that a harness wants to do. `input` must be the same when it asks for the same thing again. */
export type Action = { tool: string; input: unknown } & (
  | { kind: 'read'; paths: string[] }
  | { kind: 'edit'; paths: string[]; diff: string }
  /** `isConfined`: the harness will run it in a sandbox of its own. */
  | { kind: 'command'; command: string; isConfined?: boolean }
  | { kind: 'web' }
  /** A program in the sandbox connects to a host that the book does not name. */
  | { kind: 'network'; host: string }
  /** A tool of one of the book's `USE MCP` servers, with what it says that it does. */
  | { kind: 'mcp'; effect: 'read-only' | 'destructive' | 'unknown' }
  | { kind: 'other' }
);

export type Decision = { allowed: true } | { allowed: false; reason: string };

export type Outcome =
  /** `caveat` says why the reply may not be whole. */
  { type: 'answered'; caveat?: string } | { type: 'aborted' } | { type: 'failed'; failure: Failure };

export interface Failure {
  kind:
    | 'not-installed'
    | 'not-signed-in'
    | 'usage-limit'
    | 'rate-limit'
    /** The network, or the model's server, is down. */
    | 'unreachable'
    | 'context-overflow'
    | 'conversation-lost'
    | 'refusal'
    /** Trying again cannot help: an unknown model, a broken graph. */
    | 'misconfigured'
    | 'crash'
    | 'silence';
  /** The cause, and then the remedy. */
  message: string;
  /** When the limit resets, in epoch milliseconds, if the harness says. */
  retryAt?: number;
  /** The account's limit or refusal is for this model alone, which is then held while its others go on. */
  isOfModel?: boolean;
}

export function failed(kind: Failure['kind'], message: string, retryAt?: number): Outcome {
  return { type: 'failed', failure: { kind, message, retryAt } };
}

export function unusable(kind: Failure['kind'], message: string): Probe {
  return { usable: false, failure: { kind, message } };
}
