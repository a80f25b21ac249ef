import type * as z from 'zod';
import type { Redactor } from '../../base/redactor.ts';
import type { Tx } from '../../db/database.ts';
import type { Capabilities } from '../../harness/capabilities.ts';
import type { Action, Decision, Target, ToolImage } from '../../harness/contract.ts';
import type { Environment } from '../../process/environment.ts';
import type { Door } from '../../process/network/door.ts';
import type { Confinement } from '../../process/sandbox.ts';
import type { Agent } from '../agents/agents.ts';
import type { Chat } from '../chats/chats.ts';
import type { StoredFile } from '../chats/files.ts';
import type { User } from '../people/users.ts';
import type { Deferral } from '../turns/claim.ts';
import type { Turn } from '../turns/turn.ts';
import type { Answer } from './answer.ts';

/** Something that agents can do. The runner knows memory, plans, teams and the rest only in this shape. */
export interface Ability {
  /** Joins the instructions. It must not vary between turns, since a change restarts a warm harness. */
  instructions?(agent: Agent, windowTokens: number): Promise<string>;
  /** Asked last before an unattended turn is claimed, with the turn locked. It may have the turn wait. */
  admit?(tx: Tx, turn: Turn): Promise<Deferral | undefined>;
  /** Called before every attempt, so it should cost next to nothing for an agent that has no use for it. */
  prepare(attempt: Attempt): Promise<Preparation | Preparation[]>;
}

export interface Preparation {
  tools?: Tool[];
  /** Joins the instructions, ahead of those of any ability. A change restarts a warm harness. */
  instructions?: string;
  /** What the harness is given in place of the stored message. */
  text?: string;
  /** Travels with the message. */
  context?: string;
  /** How the agent can get at the chat's earliest messages. It is told so only if they no longer fit. */
  forLostHistory?: string;
  env?: Environment;
  /** Absolute folders that the harness may read during this attempt. */
  readable?: string[];
  /** Those among them that it may change too. */
  writable?: string[];
  /** Skills for a harness that loads them itself. See `SessionSpec`. */
  skillsDir?: string;
  /** Called if the harness answered, to read what it left behind. */
  collect?(): Promise<Effect[]>;
  /** Called if the harness answered, for the files of its reply. Each goes on the copy of the reply in its own chat. */
  filesOf?(answer: Answer): Promise<StoredFile[]>;
  /** Called after the attempt, however it ended. */
  dispose?(): Promise<void>;
}

/** Applied in the reply's transaction, under a savepoint. A `Fault` undoes it alone and becomes a notice. */
export type Effect = (tx: Tx, turn: Turn) => Promise<void>;

/** One try at a turn, as its abilities and tools see it. */
export interface Attempt {
  /** As it was claimed. Its `fence` is the attempt's number. */
  readonly turn: Turn;
  /** Unique, and safe as a file name. */
  readonly id: string;
  /** With the workspace that this turn works in. */
  readonly agent: Agent;
  /** The person whose chat or plan it is. */
  readonly owner: User | undefined;
  readonly chat: Chat;
  /** The message to answer. */
  readonly text: string;
  /** That of whoever the turn is for, or else the server's. */
  readonly timeZone: string;
  readonly target: Target;
  readonly capabilities: Capabilities;
  /** How much of its model's window it may fill: less after each attempt that proved too much for the model. */
  readonly windowTokens: number;
  /** For any program started on the agent's behalf. `null` outside the sandbox. */
  readonly confinement: Confinement | null;
  /** Says which hosts may be reached on the agent's behalf, in the sandbox or not. */
  readonly door: Door;
  /** The folders that it is lent. It is whole once every ability has prepared. */
  readonly readable: string[];
  readonly signal: AbortSignal;
  /** For whatever is read from the harness's files or programs and then stored. */
  readonly redactor: Redactor;

  /** Writes under the attempt's fence, with the turn locked. Throws `StaleAttempt` once it is over. */
  write<T>(work: (tx: Tx, turn: Turn) => Promise<T>): Promise<T>;
  approve(action: Action): Promise<Decision>;
  /** Posts a notice in the chat, unless it is there already: for this turn or, if given, from that position on. */
  warn(text: string, since?: number): void;
  /** Stops the attempt's time-outs while it waits for someone else. */
  waitFor<T>(work: Promise<T>): Promise<T>;
}

export interface Tool<Input = unknown, Result = unknown> {
  name: string;
  description: string;
  /** Share one schema between turns: its JSON form is cached by identity. */
  input: z.ZodType<Input>;
  /** What the model is shown in place of `input`, for a tool that checks its input elsewhere. */
  inputSchema?: Record<string, unknown>;
  /**
   * The result goes on the call's chip, and `report` shows one there sooner. A `Fault` is a refusal, whose
   * message becomes the result, or the `error` of what was reported.
   */
  run(input: Input, attempt: Attempt, report: (result: object) => void): Promise<Result>;
  /** What the agent is told of the result. By default, all of it. */
  toText?(result: Result): string;
}

/** A tool's result with images, which the agent is shown and the record of the call leaves out. */
export class Illustrated {
  constructor(
    readonly text: string,
    readonly images: ToolImage[],
  ) {}
}

export function defineTool<Input, Result>(tool: Tool<Input, Result>): Tool {
  return tool;
}
