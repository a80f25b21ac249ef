import type { Driver, Host, Session } from '../contract.ts';
import { ANTHROPIC_PREFIX, endpointOf } from './endpoint.ts';
import { ApiSession } from './session.ts';

/** A model API called directly, with Retinue running the tools. */
export function apiDriver(host: Host): Driver {
  const listedModels = new Map<string, string>();

  return {
    keepsHistory: false,

    async probe({ model }) {
      const endpoint = endpointOf(
        host.environment(),
        model.name?.startsWith(ANTHROPIC_PREFIX) ? model.name : null,
      );
      if ('kind' in endpoint) return { usable: false, failure: endpoint };

      const { isCustom, reportsCost } = endpoint;
      return {
        usable: true,
        billing: isCustom && !reportsCost ? 'unknown' : 'tokens',
        reportsCost,
        confinable: true,
      };
    },

    open: (spec): Session => new ApiSession(host, spec, listedModels),
  };
}
