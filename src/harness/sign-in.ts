import type { Environment } from '../process/environment.ts';
import type { Host, Probe } from './contract.ts';

/** One way for a harness to reach its model. */
export interface SignIn {
  /**
   * `dedicated`: the login that `retinue connect` made. `everyday`: the user's own, which never enters the
   * sandbox. `key`: a secret in the server's environment.
   */
  source: 'dedicated' | 'everyday' | 'key';
  billing: Extract<Probe, { usable: true }>['billing'];
  /** What the harness's process needs in order to use it. */
  env: Environment;
}

type Finders<Found> = Record<SignIn['source'], () => Promise<Found | undefined> | Found | undefined>;

/** The first sign-in that works. A login goes before a key, which would be billed by the token. */
async function findSignIn<Found extends SignIn>(
  finders: Finders<Found>,
  mustConfine: boolean,
): Promise<Found | undefined> {
  const order = mustConfine ? (['dedicated', 'key'] as const) : (['dedicated', 'everyday', 'key'] as const);
  for (const source of order) {
    const found = await finders[source]();
    if (found) return found;
  }
  return undefined;
}

/** Remembers what the last probe found, since finding out starts a process and would slow every new chat. */
export class SignIns<Found extends SignIn> {
  #last: Found | undefined;

  constructor(
    private readonly host: Pick<Host, 'sandboxMode'>,
    private readonly finders: Finders<Found>,
  ) {}

  /** Under `--sandbox on`, the everyday login is reported only for want of any other. */
  async probe(): Promise<Found | undefined> {
    const confinable = this.host.sandboxMode === 'on' ? await findSignIn(this.finders, true) : undefined;
    this.#last = confinable ?? (await findSignIn(this.finders, false));
    return this.#last;
  }

  async forSession(isConfined: boolean): Promise<Found | undefined> {
    const last = this.#last ?? (await this.probe());
    // A key is looked up afresh, so that an edit of `.env` counts at once.
    if (last?.source === 'key') return this.finders.key();
    return isConfined && last?.source === 'everyday' ? findSignIn(this.finders, true) : last;
  }
}

/** The named variables that have a value. */
export function variables(source: Environment, names: RegExp): Environment {
  return Object.fromEntries(Object.entries(source).filter(([name, value]) => value && names.test(name)));
}
