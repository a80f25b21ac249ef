import { InsufficientScopeError, SdkHttpError } from '@modelcontextprotocol/client';
import type { Fault } from '../../base/errors.ts';
import type { Core } from '../../core/core.ts';
import { Bearer } from './oauth/bearer.ts';
import { mayUseOAuth, type Remote } from './remote.ts';
import { waysTo } from './remote-ways.ts';
import { causeOf, outageOf, type Source, unavailable } from './source.ts';

/** A `USE MCP` address, which only the server itself ever reaches. */
export function remoteSource(core: Core, remote: Remote): Source {
  const { name } = remote;
  const bearer = mayUseOAuth(remote) ? new Bearer(core, remote) : undefined;

  return {
    name,
    key: JSON.stringify(remote),
    isProgram: false,
    ways: waysTo(core, remote, bearer),
    blank: (text) => core.harnesses.host.redactor.text(bearer?.blank(text) ?? text),

    async explain(error): Promise<Fault> {
      if (error instanceof InsufficientScopeError && bearer) return bearer.noteShortfall(error);
      if (error instanceof TypeError)
        return unavailable(name, causeOf(error), 'Check its address, and that it is up.');
      if (!(error instanceof SdkHttpError)) return outageOf(name, error);

      // A page of HTML says no more than its status does, and the path that an error quotes may hold a token.
      const said = error.message
        .replace(/^Error POSTing to endpoint:\s*(<.*)?/s, '')
        .replace(/\/\S{20,}/g, '/…');
      const cause = `it answered ${error.status}${said && ` (${said})`}`;
      if (error.status >= 500 || error.status === 429) return unavailable(name, cause, 'Try again later.');
      if (error.status !== 401 && error.status !== 403)
        return unavailable(name, cause, 'Check the USE MCP line.');
      return unavailable(
        name,
        cause,
        bearer ? `Check its account, or run "retinue connect ${name}".` : 'Check its header.',
      );
    },
  };
}
