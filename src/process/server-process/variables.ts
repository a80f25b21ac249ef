import { Fault } from '../../base/errors.ts';
import type { Environment } from '../environment.ts';

/** These load code into a program, or run one, before it has done anything of its own. */
const CHANGES_START =
  /^(NODE_(OPTIONS|PATH)|(DY)?LD_.*|PYTHON(PATH|HOME|STARTUP|EXECUTABLE|INSPECT|USERBASE|PLATLIBDIR|BREAKPOINT|WARNINGS)|PERL5(LIB|OPT)|RUBY(LIB|OPT)|(BASH_)?ENV|.*_ASKPASS)$/i;

/** A server's variables: what it inherits or is given, then lasting overrides, then staged ones. */
export class Variables {
  #lasting: Environment = {};
  #staged: Environment = {};

  constructor(
    private readonly given: Environment | undefined,
    private readonly prefix: string | undefined,
  ) {}

  persist(values: Environment): void {
    const { prefix } = this;
    const refused = Object.keys(values).find((name) => !prefix || !name.startsWith(prefix));
    if (refused !== undefined) {
      const rule = prefix ? `it does not begin with "${prefix}"` : 'the server was given no "envPrefix"';
      const message = `${refused} cannot be a persistent override, since ${rule}. Stage it instead.`;
      throw new Fault('invalid', 'invalid_override', message);
    }
    this.#lasting = { ...this.#lasting, ...values };
  }

  stage(values: Environment): void {
    this.#staged = { ...this.#staged, ...values };
  }

  /** Gives one start its environment. What was staged lasts if the start succeeds, and is dropped if not. */
  async during<Result>(
    start: (environmentWith: (own?: Environment) => Environment) => Promise<Result>,
  ): Promise<Result> {
    const staged = this.#staged;
    this.#staged = {};

    const result = await start((own) => ({
      ...(this.given ?? inherited()),
      ...own,
      ...this.#lasting,
      ...staged,
      // Last, so that nothing else can pass for it.
      RETINUE_PYTHONPATH: process.env.PYTHONPATH,
    }));
    this.#lasting = { ...this.#lasting, ...staged };
    return result;
  }
}

function inherited(): Environment {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !CHANGES_START.test(name)));
}
