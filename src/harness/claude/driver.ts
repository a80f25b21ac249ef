import { type Driver, type Host, type Probe, unusable } from '../contract.ts';
import { failureOf, HarnessError, WarmSession } from '../warm-session.ts';
import { ClaudeConnection } from './connection.ts';
import { launchOf } from './launch.ts';
import { claudeSignIns, locate, NOT_INSTALLED, NOT_SIGNED_IN, versionOf } from './sign-in.ts';

/** Claude Code, over the stream of JSON that its own SDK speaks. */
export function claudeDriver(host: Host): Driver {
  const signIns = claudeSignIns(host);

  async function probe(): Promise<Probe> {
    if (!locate(host)) return unusable('not-installed', NOT_INSTALLED);

    const [version, signIn] = await Promise.all([versionOf(host), signIns.probe()]);
    if (!signIn) return unusable('not-signed-in', NOT_SIGNED_IN);

    const { billing, source } = signIn;
    return { usable: true, billing, reportsCost: true, confinable: source !== 'everyday', version };
  }

  return {
    keepsHistory: true,

    probe: () => probe().catch((error) => ({ usable: false, failure: failureOf(error) })),

    open: (spec) =>
      new WarmSession(host.clock, async ({ conversationId }) => {
        const program = locate(host);
        if (!program) throw new HarnessError('not-installed', NOT_INSTALLED);

        const signIn = await signIns.forSession(spec.confinement !== null);
        if (!signIn) throw new HarnessError('not-signed-in', NOT_SIGNED_IN);

        return new ClaudeConnection(host, spec, launchOf(program, spec, signIn, conversationId));
      }),
  };
}
