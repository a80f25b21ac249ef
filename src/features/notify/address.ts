import { unescape as percentDecoded } from 'node:querystring';
import { basicAuth } from '../../base/basic-auth.ts';
import { Fault } from '../../base/errors.ts';
import type { Environment } from '../../process/environment.ts';

const FORMATS = ['slack', 'discord', 'teams', 'ntfy', 'webhook'] as const;
export type Format = (typeof FORMATS)[number];

/** Those of its workflows, new and old, and of the connectors that they replace. */
const TEAMS_HOST = /\.(api\.powerplatform\.com|logic\.azure\.com|webhook\.office\.com)$/;

export interface Destination {
  url: URL;
  format: Format;
  /** From a name and password in the address. */
  authorization: string | undefined;
}

/** The URL that an address stands for now, if any. */
export function urlOf(address: string, env: Environment): string | undefined {
  return address.startsWith('$') ? env[address.slice(1)]?.trim() || undefined : address;
}

/** Whoever has the URL can post to it, so this is all of an address that is ever shown. */
export function describeAddress(address: string): string {
  if (/^[$@]/.test(address)) return address;
  return URL.canParse(address) ? `${new URL(address).host}/…` : 'a URL';
}

export function destinationOf(address: string, env: Environment): Destination {
  const text = urlOf(address, env);
  if (!text) throw new Fault('invalid', 'no_address', `${address} is not set. Put the URL in .env.`);
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) {
    const message = `${describeAddress(address)} does not hold a URL that begins with https:// or http://. Correct it.`;
    throw new Fault('invalid', 'no_address', message);
  }

  const url = new URL(text);
  const named = FORMATS.find((format) => format === url.searchParams.get('format'));
  if (named) url.searchParams.delete('format');

  const login = url.username || url.password ? percentDecoded(`${url.username}:${url.password}`) : undefined;
  Object.assign(url, { username: '', password: '' });
  const authorization = login && basicAuth(login);

  return { url, format: named ?? guessFormat(url), authorization };
}

function guessFormat({ hostname, pathname }: URL): Format {
  if (/^\/services\/T\w+\/B\w+\/\w+/.test(pathname)) return 'slack';
  if (/^\/api(\/v\d+)?\/webhooks\/\d+\/[\w-]+\/?$/.test(pathname)) return 'discord';
  if (TEAMS_HOST.test(hostname)) return 'teams';
  return hostname.startsWith('ntfy.') ? 'ntfy' : 'webhook';
}
