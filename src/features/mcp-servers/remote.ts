import { hash } from 'node:crypto';
import { unescape as percentDecoded } from 'node:querystring';
import { basicAuth } from '../../base/basic-auth.ts';
import type { RemoteServer } from '../../book/definition.ts';
import { SECRET_HEADER, VARIABLE_IN_TEXT } from '../../book/mcp-options.ts';
import { isUrl } from '../../book/references.ts';
import type { Core } from '../../core/core.ts';
import { unavailable } from './source.ts';

/** A `USE MCP` address with its variables filled in. Any of it may be secret. */
export interface Remote extends Pick<RemoteServer, 'name' | 'oauth'> {
  /** Agents share a login if they give the same name to the same address. */
  loginId: string;
  url: string;
  headers: Record<string, string>;
}

/** Reads the variables as they are now, and has the secrets among them blanked from then on. */
export function resolveRemote({ config, harnesses }: Core, server: RemoteServer): Remote {
  const { name, oauth } = server;
  const { redactor } = harnesses.host;
  const variables = config.environment();

  const fill = (text: string, encode = (value: string): string => value): string =>
    text.replace(VARIABLE_IN_TEXT, (_, plain, braced) => {
      const variable: string = plain ?? braced;
      const value = variables[variable]?.trim();
      if (!value) throw unavailable(name, `the variable ${variable} is not set`, 'Put it in .env.');

      redactor.handOut(variables, [variable]);
      return encode(value);
    });

  const [, place = '', query = ''] = /^([^?]*)(.*)$/s.exec(server.url) ?? [];
  const address = fill(place) + fill(query, encodeURIComponent);
  if (!isUrl(address))
    throw unavailable(name, 'its variables make no http:// or https:// address', 'Correct .env.');

  const url = new URL(address);
  const headers = Object.fromEntries(
    server.headers.map((header) => [header.name.toLowerCase(), fill(header.value)]),
  );
  if (url.username || url.password) {
    // `fetch` refuses such an address.
    const pair = percentDecoded(`${url.username}:${url.password}`);
    headers.authorization ??= basicAuth(pair);
    Object.assign(url, { username: '', password: '' });
  }

  for (const [header, value] of Object.entries(headers)) {
    if (SECRET_HEADER.test(header)) redactor.study({ TOKEN: value.replace(/^\w+ /, '') });
    if (/[^\t -~]/.test(value)) {
      throw unavailable(name, `its header "${header}" holds a line break, or is not ASCII`, 'Correct .env.');
    }
  }

  const filled = oauth && {
    ...oauth,
    clientId: oauth.clientId && fill(oauth.clientId),
    clientSecret: oauth.clientSecret && fill(oauth.clientSecret),
  };
  redactor.study({ SECRET: filled?.clientSecret ?? '' });

  const identity = [name, url.href, filled?.clientId ?? null, filled?.isForClient ?? false];
  return {
    name,
    loginId: hash('sha256', JSON.stringify(identity), 'base64url'),
    url: url.href,
    headers,
    oauth: filled,
  };
}

export function mayUseOAuth({ headers }: Remote): boolean {
  return headers.authorization === undefined;
}
