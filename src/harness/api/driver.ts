import { Outbound } from '../../base/outbound.ts';
import { DEFAULT_CONTEXT_TOKENS, type Driver, type Host, type Session } from '../contract.ts';
import { Catalog } from './catalog.ts';
import { endpointOf } from './endpoint.ts';
import { FILE_TOOLS } from './file-tools.ts';
import { ApiSession } from './session.ts';
import { vendorOf } from './vendors.ts';

/** A model API called directly, with Retinue running the tools. */
export function apiDriver(host: Host): Driver {
  const catalog = new Catalog(host.clock);
  const outbound = new Outbound(() => host.environment(), host.projectDir);

  return {
    keepsHistory: false,
    ownTools: FILE_TOOLS,

    async probe({ model }) {
      const endpoint = endpointOf(host.environment(), vendorOf(model.name) ? model.name : null);
      if ('kind' in endpoint) return { usable: false, failure: endpoint };

      const { isCustom, protocol } = endpoint;
      return {
        usable: true,
        billing: isCustom && protocol !== 'openrouter' ? 'unknown' : 'tokens',
        confinable: true,
        endpoint: endpoint.base.href,
      };
    },

    async windowOf({ model }, signal) {
      // Whatever is wrong here, the turn meets again and reports.
      const assumed = model.contextTokens ?? DEFAULT_CONTEXT_TOKENS;
      const endpoint = endpointOf(host.environment(), model.name);
      if ('kind' in endpoint) return assumed;

      return catalog.describe({ endpoint, outbound }, model.contextTokens, signal).then(
        ({ windowTokens }) => windowTokens,
        () => assumed,
      );
    },

    open: (spec): Session => new ApiSession(host, spec, catalog, outbound),
    stop: () => outbound.stop(),
  };
}
