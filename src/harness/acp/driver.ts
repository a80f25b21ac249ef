import type { HarnessName } from '../../book/definition.ts';
import type { Driver, Host, Target } from '../contract.ts';
import { failureOf, WarmSession } from '../warm-session.ts';
import { AcpConnection } from './connection.ts';
import { prepareLaunch } from './launch.ts';
import type { Profile } from './profile.ts';
import { cline } from './profiles/cline.ts';
import { copilot } from './profiles/copilot.ts';
import { gemini } from './profiles/gemini.ts';
import { opencode } from './profiles/opencode.ts';
import { qwen } from './profiles/qwen.ts';
import { locate, signInOf } from './sign-in.ts';

const PROFILES: Partial<Record<HarnessName, Profile>> = {
  gemini,
  opencode,
  'github-copilot': copilot,
  'qwen-code': qwen,
  cline,
};

/** Every harness that speaks the Agent Client Protocol. */
export function acpDriver(host: Host): Driver {
  return {
    keepsHistory: true,

    // Starts nothing: each of these takes seconds to answer even for its version.
    async probe(target) {
      const profile = profileOf(target);
      try {
        locate(host, profile, target);
        const { billing, confinable, endpoint } = signInOf(host, profile, false);
        return { usable: true, billing, confinable, endpoint };
      } catch (error) {
        return { usable: false, failure: failureOf(error) };
      }
    },

    open(spec) {
      const profile = profileOf(spec);
      return new WarmSession(
        host.clock,
        async () => new AcpConnection(host, profile, spec, await prepareLaunch(host, profile, spec)),
      );
    },
  };
}

function profileOf({ name, args }: Target): Profile {
  return (
    PROFILES[name] ?? {
      title: `The ACP agent ${args[0]}`,
      setAtLaunch: [],
      asksAboutOurTools: true,
      configPaths: [],
    }
  );
}
