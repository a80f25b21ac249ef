import ipaddr from 'ipaddr.js';

export function isPublicAddress(address: string): boolean {
  return ipaddr.process(address).range() === 'unicast';
}

/** A URL's host as a socket takes it, with no brackets. */
export function bareHost(host: string): string {
  return host.replace(/^\[|\]$/g, '');
}

export function isLoopbackHost(host: string): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|::1)$/.test(bareHost(host));
}

/** Whether a host is known not to be public without looking it up. */
export function isLocalHost(host: string): boolean {
  const bare = bareHost(host);
  return /(?:^|\.)localhost$/.test(bare) || (ipaddr.isValid(bare) && !isPublicAddress(bare));
}
