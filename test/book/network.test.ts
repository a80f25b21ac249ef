import { expect, test } from 'vitest';
import { hostsOf } from '../../src/book/network-line.ts';
import { define, findingsOf } from './project.ts';

const under = (lines: string) => `Helper\nGOAL Help.\n${lines}`;

test.each([
  ['packages api.example.com', ['packages', 'api.example.com']],
  ['Packages, API.Example.com and *.example.org.', ['packages', 'api.example.com', '*.example.org']],
  ['https://api.example.com/ "b.example.com" # for prices', ['api.example.com', 'b.example.com']],
  [
    'localhost:5432 10.0.0.7:443 [::1]:8080 db:5432',
    ['localhost:5432', '10.0.0.7:443', '[::1]:8080', 'db:5432'],
  ],
  ['bücher.example', ['xn--bcher-kva.example']],
  ['a.example\nNETWORK b.example a.example', ['a.example', 'b.example']],
])('NETWORK %s', (line, hosts) => {
  expect(define(under(`NETWORK ${line}`)).network).toEqual(hosts);
});

test.each([
  ['', 'names no host'],
  ['localhost', 'needs its port'],
  ['192.168.1.4', 'needs its port'],
  ['pakages', 'Did you mean'],
  ['none', 'remove this line'],
  ['*', 'NETWORK any'],
  ['internet', 'NETWORK any'],
  ['any:443', 'NETWORK any'],
  ['pypi npm', 'NETWORK packages'],
  ['.example.com', '*.example.com'],
  ['*example.com', '*.example.com'],
  ['10.0.0.0/8', 'no range'],
  ['\n- example.com', 'on its own line'],
  ['postgres://localhost:5432/app', 'write \\"localhost:5432'],
  ['github.com/acme', 'only a part of a host'],
  ['example.com:99999', 'is no host'],
  ['api.*.com', 'is no host'],
  ['https://me:hunter2@example.com', 'no user or password'],
])('NETWORK %s is refused', (line, cause) => {
  const findings = JSON.stringify(findingsOf(under(`NETWORK ${line}`)));
  expect(findings).toContain(cause);
  expect(findings).not.toContain('hunter2');
});

test.each([
  'ALLOW NETWORK example.com',
  'ALLOW api.example.com',
  'ALLOW https://example.com',
  'USE NETWORK example.com',
  'network any',
])('%s allows no host, and is pointed to NETWORK', (line) => {
  expect(JSON.stringify(findingsOf(under(line)))).toMatch(/(Write|write|mean) [^.]*NETWORK/);
});

test('USE BROWSER means any public host', () => {
  expect(hostsOf(define(under('USE BROWSER')))).toEqual(['any']);
});
