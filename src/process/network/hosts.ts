import { isLoopbackHost } from '../../base/address.ts';

/** What `packages` stands for. GitHub is left out, since anyone can receive data there. */
const PACKAGE_HOSTS = [
  ...['registry.npmjs.org', 'registry.yarnpkg.com', 'repo.yarnpkg.com', 'jsr.io', 'npm.jsr.io'],
  ...['pypi.org', 'files.pythonhosted.org', 'conda.anaconda.org', 'repo.anaconda.com'],
  ...['crates.io', 'index.crates.io', 'static.crates.io', 'proxy.golang.org', 'sum.golang.org'],
  ...['rubygems.org', 'index.rubygems.org', 'repo.packagist.org', 'packagist.org', 'api.nuget.org'],
  ...['repo.maven.apache.org', 'repo1.maven.org', 'plugins.gradle.org', 'repo.hex.pm', 'pub.dev'],
];

/** Where a program wants to connect. The host is spelt as in a URL. */
export interface Destination {
  host: string;
  port: number;
}

export function destinationOf({ hostname, port, protocol }: URL): Destination {
  return { host: hostname.replace(/\.$/, ''), port: Number(port) || (protocol === 'https:' ? 443 : 80) };
}

/** The rule that lets a URL's own server be reached, wherever it is. */
export function ruleFor(url: string): string {
  const { host, port } = destinationOf(new URL(url));
  return `${host}:${port}`;
}

export function withPackageHosts(rules: string[]): string[] {
  return rules.flatMap((rule) => (rule === 'packages' ? PACKAGE_HOSTS : rule));
}

/** How far the rules let a destination be reached: at any address, at a public one, or not unasked. */
export function reachOf(rules: string[], { host, port }: Destination): 'anywhere' | 'public' | undefined {
  const fits = (name: string): boolean =>
    name === host ||
    (name.startsWith('*.') && host.endsWith(name.slice(1))) ||
    (isLoopbackHost(name) && isLoopbackHost(host));

  const fitting = withPackageHosts(rules)
    .map(parse)
    .filter((rule) => (rule.host === 'any' && !rule.port) || fits(rule.host));
  if (fitting.some((rule) => rule.port === port)) return 'anywhere';
  return fitting.some((rule) => !rule.port) ? 'public' : undefined;
}

/** The ports of this machine that the rules name. */
export function loopbackPorts(rules: string[]): Destination[] {
  return rules.map(parse).filter(({ host, port }) => port > 0 && isLoopbackHost(host));
}

function parse(rule: string): Destination {
  const [, host = '', port = 0] = /^(.*?)(?::(\d+))?$/.exec(rule) ?? [];
  return { host, port: Number(port) };
}
