import { expect, test } from 'vitest';
import { compileBook } from '../../src/book/index.ts';
import { matchesTool } from '../../src/book/tool-patterns.ts';
import { define } from './project.ts';

const MCP = 'USE MCP https://mcp.example.com/mcp';
const BEARER = [{ name: 'Authorization', value: 'Bearer $TOKEN' }];

const findingsOf = (lines: string) =>
  compileBook(`A\nGOAL Help.\n\n${lines}`).diagnostics.map(
    ({ severity, message, suggestion }) => `${severity}: ${message} ${suggestion}`,
  );

test.each([
  [`${MCP} name=calendar header="Authorization: Bearer $TOKEN"`, { name: 'calendar', headers: BEARER }],
  [`${MCP} --header "Authorization: Bearer $TOKEN" --name calendar`, { name: 'calendar', headers: BEARER }],
  [`${MCP} -H 'Authorization: Bearer $TOKEN'`, { name: 'example', headers: BEARER, oauth: null }],
  [`${MCP} header=X-A:1 --header=“X-B: a b”`, { headers: [{ value: '1' }, { name: 'X-B', value: 'a b' }] }],
  [`${MCP} client-id=app scope="a b"`, { oauth: { clientId: 'app', scope: 'a b', isForClient: false } }],
  [`${MCP} client-id=a client-secret=$S grant=client_credentials`, { oauth: { isForClient: true } }],
  ['USE MCP $CALENDAR_MCP_URL', { kind: 'url', name: 'calendar' }],
  ['USE MCP http://localhost:$PORT/mcp', { kind: 'url', name: 'localhost' }],
  ['USE MCP https://ada:$PASSWORD@mcp.shop.example/?key=$KEY', { name: 'shop' }],
  [
    'USE MCP npx -y some-server --stdio name=files',
    { name: 'files', args: ['-y', 'some-server', '--stdio'] },
  ],
  ['USE MCP npx some-server "name=x"', { name: 'some-server', args: ['some-server', 'name=x'] }],
])('%s', (line, server) => {
  expect(findingsOf(line)).toEqual([]);
  expect(define(`A\n${line}`).mcpServers).toMatchObject([server]);
});

test('a remark may stand beside options, and a later server replaces one of its name', () => {
  const { mcpServers, instructions } = define(
    `A\n${MCP} name=cal\nUSE MCP https://b.example name=cal header="X-Team: blue" Use it for meetings.`,
  );

  expect(mcpServers).toMatchObject([{ name: 'cal', url: 'https://b.example' }]);
  expect(instructions).toContain('The tools of cal: Use it for meetings.');
});

test.each([
  [`${MCP} name="my calendar"`, 'error: name= takes'],
  [`${MCP} name=a name=b`, 'error: name= is given twice'],
  [`${MCP} header="Bearer $TOKEN"`, 'error: A header is'],
  [`${MCP} client-secret=$S`, 'error: .*needs client-id='],
  [`${MCP} client-id=a grant=password`, 'error: grant= can only'],
  [`${MCP} client-id=a header="authorization: $T"`, 'error: .*either'],
  [`${MCP}\nDENY TOOL`, 'error: DENY TOOL names no tool'],
  [`${MCP}\nDENY TOOL Bash`, 'error: "Bash" is no tool'],
  [`${MCP}\nDENY TOOL delete_event`, "error: .*no server.*server's name: example"],
  [`${MCP}\n- DENY TOOL example_delete_*`, 'error: .*write DENY TOOL'],
  [`${MCP}\n\nDeny tool example_delete_*`, 'error: .*write DENY TOOL'],
  [`${MCP}\nALLOW TOOL calendar_*`, 'warning: .*no server'],
  ['DENY TOOL calendar_*', 'warning: .*Add the server'],
])('%j is reported', (lines, words) => {
  expect(findingsOf(lines)).toEqual([expect.stringMatching(words)]);
});

test('patterns come in lists, and as harnesses spell them', () => {
  expect(define(`A\n${MCP}\nALLOW TOOL example_a, ex*\nDENY TOOLS mcp__example__b *_drop`)).toMatchObject({
    allowedTools: ['example_a', 'ex*'],
    deniedTools: ['example_b', '*_drop'],
    allowedCommands: [],
  });
});

test.each([
  ['cal_list_*', 'cal_list_events', true],
  ['cal_list_*', 'local_cal_list_events', false],
  ['cal_list', 'cal_list_events', false],
  ['*_delete_*', 'cal_Delete-event', true],
  ['cal_*e*s', 'cal_events', true],
  ['cal_a*a', 'cal_a', false],
])('%s matches %s: %s', (pattern, name, isMatch) => {
  expect(matchesTool([pattern], name)).toBe(isMatch);
});
