import { resolve } from 'node:path';
import { SECOND_MS } from '../base/clock.ts';
import { messageOf } from '../base/errors.ts';
import type { Definition, HarnessChoice, HarnessName, ModelChoice } from '../book/definition.ts';
import { DEFAULT_MODEL } from '../book/model-line.ts';
import { probeSandbox, type SandboxProbe } from '../process/sandbox.ts';
import { vendorOf } from './api/vendors.ts';
import { type Driver, type Failure, type Host, type Probe, type Target, unusable } from './contract.ts';
import { loadDriver } from './drivers.ts';

/** Those that need no arguments, in the order they are tried when none is named. */
export const DETECTED_HARNESSES = [
  'claude-code',
  'openai-codex',
  'gemini',
  'opencode',
  'github-copilot',
  'qwen-code',
  'cline',
  'api',
] as const satisfies HarnessName[];

const SANDBOX_RECHECK_MS = 30 * SECOND_MS;

/** What a limit or a missing login applies to: targets with the same account are held together. */
export function accountOf({ name, args, dir, model }: Target): string {
  if (name === 'api') return `api ${vendorOf(model.name)?.toLowerCase() ?? ''}`.trim();
  return args.length === 0 ? name : `${name} ${args.join(' ')} (in ${dir})`;
}

interface Defaults {
  harness: HarnessChoice | null;
  model: ModelChoice | null;
  /** Whether the defaults overrule the books, as they must in the demo. */
  isForced: boolean;
}

/** This node's harnesses: which of them work, and which an agent is answered by. */
export class Harnesses {
  readonly #drivers = new Map<HarnessName, Promise<Driver>>();
  readonly #probes = new Map<string, Promise<Probe>>();
  #sandbox: { probing: Promise<SandboxProbe>; trustedUntil: number } | undefined;
  #default: Target | undefined;

  constructor(
    readonly host: Host,
    private readonly defaults: Defaults,
    private readonly adviceOnSignIn: (target: Target, failure: Failure) => string[],
  ) {
    if (defaults.harness) this.#default = this.#targetOf(defaults.harness, defaults.model);
  }

  /** What answers a book with no `HARNESS`. Unset until one is named or detected. */
  get default(): Target | undefined {
    return this.#default;
  }

  /** Takes the first usable harness as the default, unless there is one already. */
  async detect(): Promise<Target | undefined> {
    for (const name of DETECTED_HARNESSES) {
      if (this.#default) break;
      const target = this.#targetOf({ name, args: [], model: null, dir: '.' }, this.defaults.model);
      const probe = await this.probe(target);
      // One that is only slow to say is waited for: the next in line may bill by the token.
      if (probe.usable || probe.failure.kind === 'silence') this.#default = target;
    }
    return this.#default;
  }

  /** The harness that answers the agent, with `name` for its model if that is given, and then its fallbacks. */
  lineupOf(definition: Definition, name: string | null = null): Target[] {
    const [first, ...fallbacks] = this.#asWritten(definition);
    if (!first) return [];

    const isChanged = name !== null && !this.defaults.isForced;
    return [
      isChanged ? { ...first, model: overlay(first.model, { ...DEFAULT_MODEL, name }) } : first,
      ...fallbacks,
    ];
  }

  #asWritten({ harnesses, model }: Definition): Target[] {
    const fallback = this.#default;
    if (this.defaults.isForced || harnesses.length === 0) {
      if (!fallback) return [];
      return [this.defaults.isForced ? fallback : { ...fallback, model: overlay(fallback.model, model) }];
    }

    return harnesses.map((choice, index) => {
      // The server's model is for the server's harness, and would mean nothing to another.
      const base = choice.name === fallback?.name ? fallback.model : DEFAULT_MODEL;
      return this.#targetOf(choice, index === 0 ? overlay(base, model) : base);
    });
  }

  driver(name: HarnessName): Promise<Driver> {
    const driver = this.#drivers.get(name) ?? loadDriver(name, this.host);
    this.#drivers.set(name, driver);
    return driver;
  }

  /** A harness that was found usable is not asked again until `doubt`. */
  async probe(target: Target): Promise<Probe> {
    const account = accountOf(target);
    const probing = this.#probes.get(account) ?? this.#runProbe(target);
    this.#probes.set(account, probing);

    const probe = await probing;
    if (!probe.usable) this.#probes.delete(account);
    return probe;
  }

  doubt(target: Target): void {
    this.#probes.delete(accountOf(target));
  }

  doubtAll(): void {
    this.#probes.clear();
  }

  /** Adds what no driver knows: where the variables of a sign-in that failed came from. */
  explain(target: Target, failure: Failure): Failure {
    if (failure.kind !== 'not-signed-in') return failure;
    return { ...failure, message: [failure.message, ...this.adviceOnSignIn(target, failure)].join(' ') };
  }

  /** Only success is believed for good: bubblewrap may be installed later, or have had a bad moment. */
  async sandbox(): Promise<SandboxProbe> {
    const { clock, supervisor } = this.host;
    if (!this.#sandbox || this.#sandbox.trustedUntil <= clock.now()) {
      const probing = probeSandbox(supervisor, this.host.environment());
      this.#sandbox = { probing, trustedUntil: clock.now() + SANDBOX_RECHECK_MS };
    }

    const latest = this.#sandbox;
    const probe = await latest.probing;
    if (probe.works) latest.trustedUntil = Number.POSITIVE_INFINITY;
    return probe;
  }

  /** Why the target would run outside the sandbox, if it would. */
  async sandboxObstacle({ name }: Target, isConfinable: boolean): Promise<string | undefined> {
    if (this.host.sandboxMode === 'off') return 'The sandbox is off.';
    if (!isConfinable) {
      return `${name} has no key or login of its own for use in it. Run "retinue connect ${name}".`;
    }

    const sandbox = await this.sandbox();
    return sandbox.works ? undefined : sandbox.reason;
  }

  async stop(): Promise<void> {
    await Promise.allSettled([...this.#drivers.values()].map(async (driver) => (await driver).stop?.()));
  }

  async #runProbe(target: Target): Promise<Probe> {
    try {
      const probe = await (await this.driver(target.name)).probe(target);
      if (probe.usable) return probe;

      const failure = this.explain(target, probe.failure);
      return { ...probe, failure: { ...failure, message: this.host.redactor.error(failure.message) } };
    } catch (error) {
      return unusable('not-installed', `${target.name} could not be checked: ${messageOf(error)}`);
    }
  }

  #targetOf({ name, args, dir, model }: HarnessChoice, base: ModelChoice | null): Target {
    const chosen = overlay(base ?? DEFAULT_MODEL, { ...DEFAULT_MODEL, name: model });
    return { name, args, dir: resolve(this.host.projectDir, dir), model: chosen };
  }
}

/** Naming another model drops what was said about the first. */
function overlay(base: ModelChoice, over: ModelChoice): ModelChoice {
  if (over.name && base.name && over.name !== base.name) return over;

  return {
    name: over.name ?? base.name,
    temperature: over.temperature ?? base.temperature,
    contextTokens: over.contextTokens ?? base.contextTokens,
    hasTools: over.hasTools && base.hasTools,
    price: over.price ?? base.price,
  };
}

export const NO_HARNESS =
  'No harness is usable yet, so messages wait. Run "retinue connect" to be guided, or do one of these: install Claude Code ' +
  '("npm install -g @anthropic-ai/claude-code", then "claude auth login"); install Codex ("npm install -g @openai/codex", then ' +
  '"codex login"); or put OPENAI_API_KEY, ANTHROPIC_API_KEY or OPENAI_BASE_URL in .env. No restart is needed. ' +
  'To look around with no model, start with --demo.';
