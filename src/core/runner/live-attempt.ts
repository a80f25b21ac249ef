import type { Redactor } from '../../base/redactor.ts';
import type { Tx } from '../../db/database.ts';
import type { Capabilities } from '../../harness/capabilities.ts';
import { capabilitiesOf } from '../../harness/capabilities.ts';
import type { Action, Decision, HarnessEvent, Target } from '../../harness/contract.ts';
import type { Door } from '../../process/network/door.ts';
import type { Confinement } from '../../process/sandbox.ts';
import type { Agent } from '../agents/agents.ts';
import type { Chat } from '../chats/chats.ts';
import type { StoredFile } from '../chats/files.ts';
import type { User } from '../people/users.ts';
import type { Tariff } from '../spend/tariff.ts';
import { fence } from '../turns/fence.ts';
import type { Turn } from '../turns/turn.ts';
import type { Attempt } from './ability.ts';
import { DEFAULT_TIMEOUT_MS, Deadlines } from './deadlines.ts';
import type { RunnerDeps } from './deps.ts';
import { HostRequests } from './host-requests.ts';
import { doorOf } from './keeper.ts';
import { ModelCalls } from './model-calls.ts';
import { permit } from './permit.ts';
import { MAX_REPLY_BYTES, Progress } from './progress.ts';
import { SpendWatch } from './spend-watch.ts';
import type { BoundTool } from './toolbox.ts';

/** Why an attempt was stopped from outside its harness. `stale`: it was cancelled, parked or taken over. */
export type Interruption = 'stale' | 'shutdown' | 'timeout' | 'silence' | 'too-long' | 'ceiling' | 'over';

/** What is settled before an attempt launches. */
export interface Assignment {
  turn: Turn;
  agent: Agent;
  owner: User | undefined;
  /** Who wrote the message, or for whom the work is done. */
  speaker: User | undefined;
  chat: Chat;
  text: string;
  files: StoredFile[];
  timeZone: string;
  target: Target;
  tariff: Tariff;
  isSandboxed: boolean;
  /** Whether the harness, which is outside our sandbox, keeps its commands in one of its own. */
  confinesCommands: boolean;
  /** Where the harness keeps its own files for this agent. */
  stateDir: string;
  /** What the sandbox hides. */
  hidden: string[];
}

export class LiveAttempt implements Attempt {
  readonly turn: Turn;
  readonly id: string;
  readonly agent: Agent;
  readonly owner: User | undefined;
  readonly chat: Chat;
  readonly text: string;
  readonly timeZone: string;
  readonly target: Target;
  readonly redactor: Redactor;
  readonly progress: Progress;
  readonly spendWatch: SpendWatch;
  readonly hostRequests: HostRequests;
  readonly modelCalls: ModelCalls;

  /** Settled before the abilities prepare. */
  windowTokens = 0;

  /** These are filled in from the abilities' preparations. */
  tools: BoundTool[] = [];
  readable: string[] = [];
  writable: string[] = [];
  skillsDir: string | undefined;

  wasSteered = false;

  readonly #deadlines: Deadlines;

  constructor(
    private readonly deps: RunnerDeps,
    readonly assignment: Assignment,
    private readonly controller: AbortController,
  ) {
    ({ turn: this.turn, agent: this.agent, chat: this.chat, text: this.text } = assignment);
    ({ timeZone: this.timeZone, target: this.target, owner: this.owner } = assignment);
    this.id = `${this.turn.id}-${this.turn.fence}`;

    const { host } = deps.harnesses;
    this.redactor = host.redactor;
    this.redactor.handOut(host.environment(), this.agent.definition.variables);

    this.progress = new Progress({ ...deps, redactor: this.redactor }, assignment, () =>
      this.interrupt('stale'),
    );
    this.spendWatch = new SpendWatch(deps, {
      ...assignment,
      signal: this.signal,
      booked: () => this.progress.booked(),
      stop: () => this.interrupt('ceiling'),
    });
    this.hostRequests = new HostRequests(deps, this, (text) => this.progress.warn(text));
    this.modelCalls = new ModelCalls(deps.clock, this.progress, this.mayCallModel);
    this.#deadlines = new Deadlines(
      deps.clock,
      this.timeoutMs,
      () => this.progress.isToolRunning,
      this.interrupt,
    );
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  get timeoutMs(): number {
    return this.agent.definition.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  }

  get capabilities(): Capabilities {
    return capabilitiesOf(this.target);
  }

  get door(): Door {
    return doorOf(this.deps, this.agent);
  }

  get confinement(): Confinement | null {
    const { isSandboxed, stateDir, hidden } = this.assignment;
    return isSandboxed
      ? {
          writable: [this.agent.workspace, stateDir, ...this.writable],
          readable: this.readable,
          hidden,
          door: this.door,
        }
      : null;
  }

  readonly emit = (event: HarnessEvent): void => {
    this.#deadlines.heard();
    if (
      event.type === 'text' &&
      this.progress.reply.bytes + Buffer.byteLength(event.text) > MAX_REPLY_BYTES
    ) {
      this.interrupt('too-long');
    } else if (!this.signal.aborted || this.#outlivesStop(event)) {
      this.progress.add(event);
      if (!this.#seesCalls) this.spendWatch.follow(event);
    }
  };

  readonly approve = async (action: Action): Promise<Decision> => {
    // A tool that never begins leaves nothing half done.
    if (!this.#seesCalls) await this.mayCallModel();

    const { definition, workspace } = this.agent;
    const policy = {
      ...definition,
      workspace,
      readable: this.readable,
      writable: this.writable,
      isSandboxed: this.assignment.isSandboxed,
    };
    const decision = await permit(this.deps, this, action, policy);
    if (!decision.allowed && !this.signal.aborted) this.progress.denials.add(action, decision.reason);
    return decision;
  };

  /** Books the calls so far, and checks every ceiling. After `false` the attempt is stopping, with its work kept. */
  readonly mayCallModel = (): Promise<boolean> => this.spendWatch.hasRoom();

  readonly interrupt = (reason: Interruption): void => this.controller.abort(reason);

  write<T>(work: (tx: Tx, turn: Turn) => Promise<T>): Promise<T> {
    return this.deps.db.write(async (tx) => work(tx, await fence(tx, this.turn)));
  }

  warn(text: string, since?: number): void {
    this.progress.warn(text, since);
  }

  waitFor<T>(work: Promise<T>): Promise<T> {
    return this.#deadlines.waitFor(work);
  }

  /** The harness is done. Whatever it left waiting, such as a consultation, is told to stop. */
  async close(): Promise<void> {
    this.#deadlines.stop();
    this.hostRequests.close();
    this.modelCalls.close();
    this.spendWatch.close();
    if (this.progress.isToolRunning) this.interrupt('over');
    await this.progress.close();
  }

  /** Then each call asks for room itself, and no tool need be cut short. */
  get #seesCalls(): boolean {
    return this.capabilities.isBareModel || this.progress.isMetered;
  }

  /** What is paid for is booked. A harness that finishes just as it reaches a ceiling keeps its whole reply. */
  #outlivesStop({ type }: HarnessEvent): boolean {
    return type === 'usage' || (this.signal.reason === 'ceiling' && type !== 'tool-end');
  }
}
