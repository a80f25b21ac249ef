import type { Environment } from '../process/environment.ts';
import type { Reach } from '../process/network/door.ts';
import type { Host, Probe } from './contract.ts';
import type { Gateway } from './gateway/gateway.ts';

/** One way for a harness to reach its model. */
export interface SignIn {
  billing: Extract<Probe, { usable: true }>['billing'];
  /** False for the user's everyday login, which never enters the sandbox. */
  confinable: boolean;
  endpoint?: string;
  /** What the harness's process needs in order to use it. */
  env: Environment;
  /** The folder of a login that `retinue connect` made. The harness writes there when it renews its token. */
  loginDir?: string;
  reach?: Reach;
}

export interface SignInSources<Found extends SignIn> {
  /** In order of preference. Each asks the harness itself: Retinue opens no file of a login. */
  logins: (() => Promise<Found | undefined>)[];
  /** A secret in the server's environment. */
  key(): Found | undefined;
  /** A sign-in as one process is given it, with placeholders for its keys. */
  lend(signIn: Found, gateway: Gateway): Found;
}

/** Chooses how a harness signs in. A login goes before a key, which would be billed by the token. */
export class SignIns<Found extends SignIn> {
  /** As of the last probe: asking starts a process, which would slow every new chat. */
  #found: { login: Found | undefined } | undefined;

  constructor(
    private readonly host: Pick<Host, 'sandboxMode'>,
    private readonly sources: SignInSources<Found>,
  ) {}

  /** Under `--sandbox on`, the everyday login is reported only for want of anything else. */
  async probe(): Promise<Found | undefined> {
    let login: Found | undefined;
    for (const find of this.sources.logins) login ??= await find();

    this.#found = { login };
    return (await this.choose(this.host.sandboxMode === 'on')) ?? login;
  }

  async choose(isConfined: boolean): Promise<Found | undefined> {
    if (!this.#found) await this.probe();

    const login = this.#found?.login;
    return login && (login.confinable || !isConfined) ? login : this.sources.key();
  }

  /** What to add when the model refuses this sign-in, lest someone add a key and wait in vain. */
  adviceOn(signIn: Found): string | undefined {
    if (signIn !== this.#found?.login) return undefined;
    const remedy = signIn.loginDir ? `delete ${signIn.loginDir}` : 'sign the harness out';
    return `It was its login that was refused, and a login goes before a key. To use a key, ${remedy}.`;
  }
}

/** The named variables that have a value. */
export function variables(source: Environment, names: RegExp): Environment {
  return Object.fromEntries(Object.entries(source).filter(([name, value]) => value && names.test(name)));
}
