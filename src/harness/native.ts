import { SECOND_MS } from '../base/clock.ts';
import { paragraphs } from '../base/text.ts';
import { describeExit } from '../process/child.ts';
import { allowedEnvironment, type Environment } from '../process/environment.ts';
import { findProgram } from '../process/find-program.ts';
import { type Finished, runProgram } from '../process/run-program.ts';
import {
  type CommandSandbox,
  type Driver,
  failed,
  type Host,
  type Probe,
  type SessionSpec,
} from './contract.ts';
import { type SignIn, type SignInSources, SignIns } from './sign-in.ts';
import { type Connection, failureOf, HarnessError, WarmSession } from './warm-session.ts';

/** The name under which a harness knows the MCP server of Retinue's own tools. */
export const OUR_SERVER = 'retinue';
export const PROBE_TIMEOUT_MS = 30 * SECOND_MS;

/** A vendor's own program, as people know it. */
export interface Vendor {
  title: string;
  program: string;
  npmPackage: string;
  signInRemedy: string;
  commandSandbox: CommandSandbox;
}

export interface Start<Found extends SignIn> {
  command: string;
  spec: SessionSpec;
  signIn: Found;
  conversationId: string | null;
}

/** What the drivers of Claude Code and Codex have in common: all but the protocol. */
export function nativeDriver<Found extends SignIn>(
  host: Host,
  vendor: Vendor,
  sources: SignInSources<Found>,
  connect: (start: Start<Found>) => Connection,
): Driver {
  const signIns = new SignIns(host, sources);
  const notSignedIn = (): never => {
    throw new HarnessError('not-signed-in', `${vendor.title} is not signed in. ${vendor.signInRemedy}`);
  };

  async function probe(): Promise<Probe> {
    const version = await versionOf(host, vendor);
    const { billing, confinable, endpoint } = (await signIns.probe()) ?? notSignedIn();
    return { usable: true, billing, confinable, endpoint, version };
  }

  return {
    keepsHistory: true,
    commandSandbox: vendor.commandSandbox,

    probe: () => probe().catch((error) => ({ usable: false, failure: failureOf(error) })),

    open: (spec) =>
      new WarmSession(host.clock, async ({ conversationId }) => {
        const command = locate(host, vendor);
        const signIn = (await signIns.choose(spec.confinement !== null)) ?? notSignedIn();
        const lent = sources.lend(signIn, await spec.gateway.open(spec.confinement !== null));
        return advised(connect({ command, spec, signIn: lent, conversationId }), signIns.adviceOn(signIn));
      }),
  };
}

/** Adds advice to a refused sign-in. */
function advised(connection: Connection, advice: string | undefined): Connection {
  return {
    process: connection.process,
    cancel: () => connection.cancel(),
    async turn(request) {
      const outcome = await connection.turn(request);
      if (outcome.type !== 'failed' || outcome.failure.kind !== 'not-signed-in') return outcome;

      return failed('not-signed-in', paragraphs(outcome.failure.message, advice));
    },
  };
}

export function locate(host: Pick<Host, 'environment'>, { title, program, npmPackage }: Vendor): string {
  const command = findProgram(program, host.environment());
  if (command) return command;

  const cause = `${title} is not installed: there is no "${program}" on the PATH.`;
  throw new HarnessError('not-installed', `${cause} Run "npm install -g ${npmPackage}".`);
}

/** Runs one of the program's own short commands, away from any project's configuration. */
export function askProgram(
  host: Host,
  vendor: Vendor,
  args: string[],
  env: Environment = {},
): Promise<Finished> {
  const launch = {
    command: locate(host, vendor),
    args,
    cwd: '/',
    env: { ...allowedEnvironment(host.environment()), ...env },
  };
  return runProgram(host.supervisor, launch, { timeoutMs: PROBE_TIMEOUT_MS });
}

async function versionOf(host: Host, vendor: Vendor): Promise<string | undefined> {
  const finished = await askProgram(host, vendor, ['--version']);
  if (finished.code === 0) return /\d+\.\d+\.\d+/.exec(finished.stdout)?.[0];

  const cause = `"${vendor.program} --version" ${describeExit(finished)}.`;
  const remedy = `Install it again: "npm install -g ${vendor.npmPackage}".`;
  throw new HarnessError(
    finished.cutOff === 'time' ? 'silence' : 'not-installed',
    paragraphs(`${cause} ${remedy}`, finished.stderr),
  );
}
