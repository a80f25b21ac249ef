import type { Eraser } from '../core/agents/erase.ts';
import type { Core } from '../core/core.ts';
import type { NeedSource } from '../core/needs.ts';
import type { Carrier } from '../core/outbox/carrier.ts';
import type { Ability } from '../core/runner/ability.ts';
import type { OuterCeilings } from '../core/spend/ceilings.ts';
import type { OwnTables } from '../db/migrate.ts';
import type { Handler } from '../db/signals.ts';
import type { Route } from '../http/route.ts';
/** A part of the product. Its `index.ts` exports one of these, and `server/features.ts` lists it. */
export interface Feature<Offers = unknown> {
  name: string;
  tables?: OwnTables;
  /** Builds its parts, and starts none of them. */
  open(core: Core, use: Use, startScratch: StartScratch): Parts<Offers>;
}

/** Gives what a feature that stands earlier in the list offers. */
type Use = <Offers>(feature: Feature<Offers>) => Offers;

/**
 * Starts a second kernel in this project, with the same settings and logins but a data folder and database of its own.
 * It is a worker, so it reads no books, keeps no schedule, serves no people and sends nothing.
 */
export type StartScratch = (options: ScratchOptions) => Promise<ScratchKernel>;

export interface ScratchOptions {
  dataDir: string;
  /** Is given each ability, and returns the one to run with. */
  adapt(ability: Ability): Ability;
  outerCeilings: OuterCeilings;
}

export interface ScratchKernel {
  core: Core;
  ready(): Promise<void>;
  stop(): Promise<void>;
}

export interface Parts<Offers = unknown> {
  ability?: Ability;
  routes?: Route[];
  /** Routes that a worker serves too. */
  nodeRoutes?: Route[];
  /** A way for the outbox to reach people. */
  carrier?: Carrier;
  /** What it has for a person to act on, which Home, the badge and `retinue status` then show. */
  needs?: NeedSource;
  /** Only for what it keeps of an agent outside the usual places. */
  eraser?: Eraser;
  handlers?: Handler[];
  loops?: Service[];
  /** Resolves once it has done its first work for the present agents, however long that takes. */
  ready?(): Promise<void>;
  offers?: Offers;
}

/** Something that goes on in the background. */
export interface Service {
  /** Called once the books are read and requests are served. */
  start?(): Promise<void> | void;
  /** Called after the last attempt has ended, and also if `start` never was. */
  stop?(): Promise<void> | void;
}
