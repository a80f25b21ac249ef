import { isLocalHost } from '../base/address.ts';
import type { Definition } from './definition.ts';
import { mistake, quote } from './mistake.ts';
import { nearest } from './nearest.ts';

const WORDS = ['packages', 'any'];
/** What people write for each of those. */
const FOR_ANY = /^(?:\*|all|on|yes|true|full|internet|web|any:\d+)$/;
const FOR_PACKAGES = /^(?:npm|yarn|pnpm|pip|pypi|uv|conda|cargo|crates|go|gems?|rubygems|maven|nuget)$/;
const EXAMPLE = 'as in "NETWORK packages api.example.com *.example.org localhost:5432"';

/** The hosts of a `NETWORK` line, each spelt as a program would ask for it. */
export function readHosts(content: string): string[] {
  const words = content
    .replace(/\s#.*/, '')
    .split(/[\s,;]+/)
    .map((word) => word.replace(/^["'“`<]+|["'”`>.]+$/g, '').toLowerCase())
    .filter((word) => word !== '' && word !== 'and');
  if (words.length === 0) throw mistake(`NETWORK names no host. Write it ${EXAMPLE}.`);

  return words.map((word) => (WORDS.includes(word) ? word : readHost(word)));
}

function readHost(word: string): string {
  if (word === 'none' || word === 'off') {
    throw mistake('A sandbox reaches no host but those that NETWORK names, so remove this line.');
  }
  if (FOR_ANY.test(word)) throw mistake('For every public host, write "NETWORK any".');
  if (FOR_PACKAGES.test(word)) throw mistake('For the common package registries, write "NETWORK packages".');
  if (word === '-') throw mistake(`NETWORK takes its hosts on its own line, ${EXAMPLE}.`);
  if (/^[\d.]+\/\d+$/.test(word)) {
    throw mistake('NETWORK takes no range of addresses. Name each with its port, as in "10.0.0.7:8080".');
  }
  if (/^[.*][\w-]+\.[\w.:-]+$/.test(word)) {
    throw mistake(`For every host under that domain, write ${quote(`*.${word.slice(1)}`)}.`);
  }

  const [, scheme, wildcard = '', name = '', digits, path] =
    /^(?:([a-z]+):\/\/)?(\*\.)?(\[[\da-f:.]+\]|[^\s/:@*?#\\]+)(?::(\d+))?(\/.*)?$/.exec(word) ?? [];
  const host = URL.parse(`http://${name}`)?.hostname.replace(/\.$/, '');
  const port = digits === undefined ? undefined : Number(digits);

  // What stands there may be an address with a password in it.
  if (word.includes('@')) throw mistake(`NETWORK takes hosts with no user or password, ${EXAMPLE}.`);
  if (!host || !/^[\w.:[\]-]+$/.test(host) || port === 0 || (port ?? 1) > 65_535) {
    throw mistake(`${quote(word)} is no host. Write hosts ${EXAMPLE}.`);
  }
  const rule = wildcard + host + (port === undefined ? '' : `:${port}`);
  if (path && path !== '/') {
    throw mistake(`NETWORK cannot allow only a part of a host. To allow all of it, write ${quote(rule)}.`);
  }

  if (port === undefined && isLocalHost(host)) {
    const usual = scheme === 'https' ? 443 : 8080;
    throw mistake(`${quote(host)} is no public address, so it needs its port, as in "${host}:${usual}".`);
  }
  if (port === undefined && !/[.:]/.test(host)) {
    const guess = nearest(host, WORDS);
    const remedy = guess ? `Did you mean "${guess}"?` : `Write hosts ${EXAMPLE}.`;
    throw mistake(`${quote(word)} is no public host. ${remedy}`);
  }
  return rule;
}

/** All that a book lets its programs reach. */
export function hostsOf({ network, usesWeb }: Definition): string[] {
  return usesWeb ? [...network, 'any'] : network;
}
