import { expect, test } from 'vitest';
import { compileBook } from '../../src/book/index.ts';
import { runCli } from '../support/cli.ts';
import { scratch } from '../support/scratch.ts';
import { define, findingsOf, libraryOf } from './project.ts';

const under = (lines: string) => `Helper\nGOAL Help.\n${lines}`;
const DRESSES = [
  '**K** V',
  '**K:** V',
  '__K__ V',
  '*K V*',
  '## K V',
  '## K\n\nV',
  '- K V',
  '* **K**: `V`',
  '> K V',
  '1. K V',
  '- [x] K V',
  '`K V`',
  '| K | V |',
  'K=V',
  '- K V (for now)',
];
const dressed = (keyword: string, value: string) =>
  DRESSES.map((dress) => dress.replace(/K|V/g, (letter) => (letter === 'K' ? keyword : value)));

test.each([
  ['PERMISSIONS', 'read-only'],
  ['BUDGET', '5 turns per day'],
  ['BUDGET', '$5 per week'],
  ['TIMEOUT', '5 minutes'],
  ['META VISIBILITY', 'private'],
])('%s %s in any Markdown is an error that says what to write', (keyword, value) => {
  for (const line of dressed(keyword, value)) {
    expect(findingsOf(under(line)), line).toEqual([expect.stringMatching(`^3: error: .*write ${keyword} `)]);
  }
});

test.each([
  ['MODEL', 'sonnet'],
  ['HARNESS', 'api'],
  ['USE MCP', 'https://mcp.example.com'],
  ['KNOWLEDGE', './handbook/'],
])('%s %s in any Markdown gets a warning', (keyword, value) => {
  for (const line of dressed(keyword, value)) {
    expect(findingsOf(under(line)), line).toEqual([
      expect.stringMatching(`^3: warning: .*write ${keyword} `),
    ]);
  }
});

test.each([
  'Permissions: read-only',
  '- permissions read-only',
  'PERMISSION read-only',
  '**BUGDET** 5 turns per day',
  'Budget: $5 per day',
  '**CLOSED**',
  '- CLOSED',
  'CLOSED.',
  'closed',
  'VISIBILITY private',
  'NOTE Mine.\n\n**PERMISSIONS** ask',
  'NOTE Mine.\n\n**RULE** Never delete a file.',
  '```\nPERMISSIONS read-only',
  'SCHEDULE every hour\n- WHEN ./news.sh\nLook.',
  '- DELETE @shell',
  'USE MCP https://mcp.example.com\nDENY TOOL calendar_delete_*',
  'DENY git push',
  'Network: api.example.com',
  '**PEOPLE** dana, robin',
  'READ-ONLY',
  'OPEN false',
  'MEMORY off',
  'USE BROWSER off',
  'USE BROWSER domains=example.com',
  'USE TIMEOUT 5 minutes',
  'USE PROJECT https://example.com/app read-only',
  'USE MCP https://mcp.example.com tools=list',
  'HARNESS claude-code\nMODEL sonnet tools=off',
])('%j, which would not hold the agent back, is an error', (lines) => {
  expect(compileBook(under(lines)).definition).toBeNull();
});

test('a restriction in place of the name, or in an imported text, is an error', async () => {
  expect(compileBook('PERMISSIONS read-only\nGOAL Help.').definition).toBeNull();

  const library = await libraryOf({ 'a.book': 'A\nIMPORT {./rules.txt}', 'rules.txt': 'BUDGET $1 per day' });
  expect(library.findings('a.book')).toEqual([expect.stringMatching(/^2: error: .*its BUDGET/)]);
});

test.each([
  ['ALLOW mcp__x__y', 'not MCP tools'],
  ['ALLOW Bash(npm test:*)', 'ALLOW npm test'],
  ['ALLOW git *', 'no wildcard'],
  ['ALLOW npm test, git diff', 'a line for each'],
  ['- ALLOW npm test', 'write ALLOW'],
  ['allow npm test', 'write ALLOW'],
  ['- USE BROWSER', 'write USE BROWSER'],
  ['**RULE** Be kind.', 'write RULE'],
  ['USE PLUGINS ./plugins', '"USE PLUGINS" is no keyword'],
  ['USING model=small', 'follows no SCHEDULE'],
  ['USE PROJECT https://example.com/app depth=1', 'takes no such options'],
  ['KNOWLEDGE https://example.com depth=2', 'has no options'],
  ['HARNESS api\nMODEL m tools=off\nUSE BROWSER', 'no web tools'],
  ['HARNESS api\nUSE SEARCH ENGINE', 'cannot search the web'],
  ['HARNESS command answer\nPERMISSIONS read-only', 'does not hold its program back'],
  ['HARNESS claude-code\nMODEL sonnet temperature=0', 'takes no temperature'],
])('%j gets a warning', (lines, words) => {
  expect(findingsOf(under(lines))).toEqual([expect.stringMatching(`warning: .*${words}`)]);
});

test.each([
  '## Budget\n\nKeep it small.',
  '## RULES\n\nBe kind to people.',
  '- Budget for the trip is 500 EUR.',
  '- Budget 500 EUR in all',
  '- Schedule every meeting for the morning',
  '- Permissions are for admins.',
  '**NOTE:** We close at five.',
  '- AVOID jargon',
  '- ALLOW users to cancel.',
  '1. WHEN in doubt, ask.',
  '> From now on, be brief.',
  '- Model: X200',
  'A ticket is one of:\n- OPEN\n- CLOSED',
  'On Sundays:\nClosed',
  'DENY any request for a refund.',
  'NOTE PERMISSIONS read-only',
  '```\n- PERMISSIONS read-only\n```',
  'USE BROWSER only for checking prices.',
  'HARNESS claude-code\nUSE BROWSER',
  'HARNESS api\nUSE BROWSER',
])('%j raises no alarm', (lines) => {
  expect(findingsOf(under(lines))).toEqual([]);
});

const MCP = 'USE MCP https://mcp.example.com/mcp';
const WITH_HEADERS = [
  `${MCP} --header "Authorization: Bearer hush"`,
  `${MCP} -H 'X-Api-Key: hush'`,
  `${MCP} header="Authorization: Bearer hush"`,
  `${MCP} client-id=app client-secret=hush`,
];
const WITH_SECRETS = [
  `${MCP} header=Authorization: Bearer hush`,
  `${MCP} header="Authorization: Bearer hush`,
  `${MCP} --env TOKEN=hush`,
  `${MCP} Authorization: Bearer hush`,
  `${MCP} Bearer hush`,
  `${MCP} hush`,
  `${MCP} with sk-hush-1234 please`,
  `${MCP} \\\n  --header "Authorization: Bearer hush"`,
  `${MCP}\nAuthorization: Bearer hush`,
  `- ${MCP} --header "Authorization: Bearer hush"`,
  `${MCP.toLowerCase()} --header "Authorization: Bearer hush"`,
  'USE MCP --header "Authorization: Bearer hush" https://mcp.example.com',
  'USE MCP TOKEN=hush npx server',
  'USE MCP npx server --header "Authorization: Bearer hush',
  'USE PROJECT https://example.com/app token=hush',
  'HARNESS api key=hush',
  'ENV TOKEN=hush',
];

test.each(WITH_SECRETS)('the secret in %j is neither prompt text nor in the diagnostic', (lines) => {
  const { definition, diagnostics } = compileBook(under(lines));

  expect(diagnostics).not.toEqual([]);
  expect(JSON.stringify({ definition, diagnostics })).not.toContain('hush');
});

test.each(WITH_HEADERS)('the secret in %j is used, with a warning, and is no prompt text', (lines) => {
  const { definition, diagnostics } = compileBook(under(lines));

  expect(diagnostics).toMatchObject([
    { severity: 'warning', message: expect.stringContaining('holds a secret') },
  ]);
  expect(JSON.stringify(definition?.mcpServers)).toContain('hush');
  expect(JSON.stringify([{ ...definition, mcpServers: [] }, diagnostics])).not.toContain('hush');
});

test('"retinue check" prints no secret beside its diagnostics', async () => {
  const dir = scratch(
    Object.fromEntries(
      [...WITH_HEADERS, ...WITH_SECRETS].map((lines, at) => [
        `agents/${at}.book`,
        `A${at}\nCLOSED\n${lines}`,
      ]),
    ),
  );

  for (const flags of [[], ['--prompt'], ['--json']]) {
    const { stdout, stderr } = await runCli(['check', ...flags], { dir });
    expect(stdout + stderr).toContain('takes no such options');
    expect(stdout + stderr).not.toContain('hush');
  }
});

test("a sentence after an address reaches the agent, and no server is named after a variable's value", () => {
  expect(define(under(`${MCP} Use list_events for the calendar.`)).instructions).toContain('Use list_events');
  expect(define(under('USE MCP docker run -e TOKEN=hush calendar')).mcpServers[0]?.name).toBe('calendar');
});
