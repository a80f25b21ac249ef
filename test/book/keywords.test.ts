import { expect, test } from 'vitest';
import { parseHarness } from '../../src/book/harness-line.ts';
import { compileBook } from '../../src/book/index.ts';
import { parseModel } from '../../src/book/model-line.ts';
import { define, findingsOf } from './project.ts';

test.each<[string, object]>([
  ['GOAL First\nGOAL Second', { goal: 'Second', instructions: 'You are A.\n\n## Goal\n\nSecond' }],
  ['NOTE Private', { instructions: 'You are A.' }],
  ['CLOSED', { isOpen: false }],
  ['CLOSED\nOPEN', { isOpen: true }],
  ['MESSAGE SUFFIX\n(Not legal advice.)', { messageSuffix: '(Not legal advice.)' }],
  ['META ID a1_b-2', { id: 'a1_b-2' }],
  ['META VISIBILITY Public', { profile: { visibility: 'public' } }],
  [
    'META LINK https://a.example\nMETA LINK https://b.example',
    { profile: { links: ['https://a.example', 'https://b.example'] } },
  ],
  ['USE BROWSER', { usesWeb: true }],
  ['MODEL gpt-5 temperature=0.3', { model: { name: 'gpt-5', temperature: 0.3 } }],
  ['MODEL NAME gpt-5\nMODEL TEMPERATURE 0.7', { model: { name: 'gpt-5', temperature: 0.7 } }],
  [
    'MODEL qwen3:4b context=8192 tools=off',
    { model: { name: 'qwen3:4b', contextTokens: 8192, hasTools: false } },
  ],
  [
    'HARNESS claude-code\nHARNESS api model=x',
    {
      harnesses: [
        { name: 'claude-code', model: null },
        { name: 'api', model: 'x' },
      ],
    },
  ],
  ['THINKING XHigh', { thinking: 'xhigh' }],
  ['TIMEOUT 1 hour', { timeoutMs: 3_600_000 }],
  ['TIMEOUT 1h 30min', { timeoutMs: 5_400_000 }],
  ['BUDGET 20 turns per day', { budgets: [{ amount: 20, unit: 'turns', period: 'day' }] }],
  [
    'BUDGET $5 per week\nBUDGET 7.50 dollars/week',
    { budgets: [{ amount: 7.5, unit: 'dollars', period: 'week' }] },
  ],
  ['BUDGET 1,500,000 tokens a month', { budgets: [{ amount: 1_500_000, unit: 'tokens', period: 'month' }] }],
  ['BUDGET 1.1M tokens per day', { budgets: [{ amount: 1_100_000 }] }],
  ['PERMISSIONS read-only', { permissions: 'read-only' }],
  [
    'ALLOW npm test\nALLOW git commit -m "a b"',
    {
      allowedCommands: [
        ['npm', 'test'],
        ['git', 'commit', '-m', 'a b'],
      ],
    },
  ],
  ['ENV A_TOKEN, $B\nENV B', { variables: ['A_TOKEN', 'B'] }],
  ['NOTIFY $HOOK always', { notify: [{ address: '$HOOK', always: true }] }],
  ['NOTIFY https://a.example/x?y=1&z', { notify: [{ address: 'https://a.example/x?y=1&z', always: false }] }],
  ['USE MCP https://mcp.linear.app/mcp', { mcpServers: [{ kind: 'url', name: 'linear' }] }],
  [
    'MCP npx -y @scope/server-git .',
    { mcpServers: [{ name: 'server-git', command: 'npx', args: ['-y', '@scope/server-git', '.'] }] },
  ],
  [
    'MCP http://127.0.0.1:1/a\nMCP http://127.0.0.1:1/b',
    { mcpServers: [{ name: 'server' }, { name: 'server-2' }] },
  ],
  ['USE PROJECT ../../app/', { projects: [{ name: 'app', repository: '../../app' }] }],
  [
    'USE PROJECT ../../app branch=release/2 setup="npm ci" publish=auto',
    { projects: [{ name: 'app', branch: 'release/2', setup: ['npm', 'ci'], publish: 'auto' }] },
  ],
  [
    'PROJECT git@host.example:me/site.git',
    { projects: [{ name: 'site', repository: 'git@host.example:me/site.git' }] },
  ],
  [
    'SCHEDULE 0 2 * * 1-5 Europe/Prague\nRun.\n\nReport.',
    {
      schedules: [{ line: 2, schedule: '0 2 * * 1-5 Europe/Prague', message: 'Run.\n\nReport.', gate: null }],
    },
  ],
  [
    'SCHEDULE every 6 hours\nWHEN ./news.sh "a b"\nLook.',
    { schedules: [{ message: 'Look.', gate: { command: ['./news.sh', 'a b'], dir: '.' } }] },
  ],
])('%j has its effect', (text, effect) => {
  expect(define(`A\n${text}`)).toMatchObject(effect);
});

test.each([
  ['HARNESS claude', 'Did you mean "claude-code"?'],
  ['HARNESS command', 'Write "command PROGRAM [ARG...]"'],
  ['HARNESS gemini flash', 'model=NAME'],
  ['HARNESS command ./a.sh "open', 'left open'],
  ['MODEL x temprature=1', 'Did you mean "temperature"?'],
  ['MODEL x temperature=hot', 'from 0 to 2'],
  ['THINKING hihg', 'Did you mean "high"?'],
  ['TIMEOUT 30', 'no timeout'],
  ['TIMEOUT 500 ms', 'no timeout'],
  ['BUDGET 20 per day', 'no budget'],
  ['BUDGET $1,50 per day', 'no budget'],
  ['BUDGET 20 turns per year', 'Choose from turn, day, week, month'],
  ['PERMISSIONS readonly', 'Did you mean "read-only"?'],
  ['ALLOW', 'names no command'],
  ['ALLOW npm test && rm x', '"&&" needs a shell'],
  ['ENV TOKEN=abc', 'belong in .env'],
  ['NOTIFY slack', 'one URL, or a variable'],
  ['META ID ../up', 'safe as a file name'],
  ['META ID a--b', 'single dashes'],
  ['META VISIBILITY secret', 'Choose from private, unlisted, public'],
  ['USE MCP', 'names no server'],
  ['USE PROJECT --upload-pack=x', 'names no repository'],
  ['USE PROJECT ../app setup="npm ci', 'quote is left open'],
  ['USE PROJECT ../app setup="npm ci && npm run build"', 'needs a shell'],
  ['USE PROJECT ../app branch=--force', 'name of a branch'],
  ['USE PROJECT ../app publish=yes', 'can only be auto'],
  ['SCHEDULE every 5 seconds\nLook.', '60'],
  ['SCHEDULE every 6 hours', 'has no message'],
  ['SCHEDULE every 6 hours\nWHEN ./a.sh | grep x\nLook.', '"|" needs a shell'],
  ['SCHEDULE every 6 hours\nLook.\nWHEN ./a.sh', 'on the line after SCHEDULE'],
])('%j is an error that says %j', (text, remedy) => {
  expect(findingsOf(`A\n${text}`).filter((found) => found.includes(': error: '))).toEqual([
    expect.stringContaining(remedy),
  ]);
});

test.each([
  ['META FONT Serif', 'info: META FONT has no effect'],
  ['MODEL x top_p=0.9', 'info: The option "top_p" has no effect'],
  ['USE EMAIL', 'warning: USE EMAIL has no built-in tool in Retinue. Connect one with USE MCP.'],
  ['PERMISSIONS ask\nSCHEDULE every 6 hours\nLook.', 'warning: With PERMISSIONS ask, a wake-up stalls'],
  ['SCHEDULE every 6 hours\nLook.', 'With no sandbox, a wake-up stalls'],
])('%j is accepted with %j', (text, remark) => {
  expect(findingsOf(`A\n${text}`)).toEqual([expect.stringContaining(remark)]);
});

test.each([
  'ALLOW npm test',
  'PERMISSIONS full',
  'PERMISSIONS read-only',
  'HARNESS api',
  'HARNESS command answer',
])('a scheduled agent with %j is not said to stall', (line) => {
  expect(findingsOf(`A\n${line}\nSCHEDULE every 6 hours\nLook.`)).toEqual([]);
});

test('too many schedules or sources are an error that names the limit', () => {
  const sources = Array.from({ length: 1001 }, (_, at) => `KNOWLEDGE ${at}.md`);

  expect(findingsOf(`A\n${'SCHEDULE every 6 hours\nLook.\n'.repeat(21)}`)).toContainEqual(
    expect.stringContaining('42: error: An agent has at most 20 plans'),
  );
  expect(findingsOf(`A\n${sources.join('\n')}`)).toEqual([expect.stringContaining('limit of 1,000 sources')]);
});

test('a greeting gives up its quick buttons, encoded or not', () => {
  const { profile } = define(
    'A\nINITIAL MESSAGE\nHello, see [our site](https://a.example).\n\n' +
      '[Plain](?message=Explain C++ (briefly), 50% off)\n[Draft](?messageDraft=Caf%C3%A9+for%20two)',
  );

  expect(profile.greeting).toBe('Hello, see [our site](https://a.example).');
  expect(profile.buttons).toEqual([
    { label: 'Plain', text: 'Explain C++ (briefly), 50% off', action: 'send' },
    { label: 'Draft', text: 'Café for two', action: 'draft' },
  ]);
});

test('example exchanges keep their order', () => {
  expect(define('A\nUSER MESSAGE Hi\nRULE x\nAGENT MESSAGE Hello').instructions).toContain(
    'User: Hi\n\nYou: Hello',
  );
});

test('a harness line is quoted as in a shell, with nothing expanded', () => {
  expect(parseHarness(`command 'a b' "c \\"d\\"" e\\ f $HOME ~ *.js '' "x|y" #z`, 'agents').args).toEqual([
    'a b',
    'c "d"',
    'e f',
    '$HOME',
    '~',
    '*.js',
    '',
    'x|y',
    '#z',
  ]);
});

test('the model "default" leaves the choice open', () => {
  expect(parseModel('default')).toEqual({
    name: null,
    temperature: null,
    contextTokens: null,
    hasTools: true,
  });
});

test.each([
  'USING model=small history=none\nWHEN ./news\nLook.',
  'WHEN ./news\nUSING history = none, model = small\nLook.',
])('USING and WHEN follow a SCHEDULE in either order: %j', (lines) => {
  expect(compileBook(`Helper\nSCHEDULE every hour\n${lines}`).definition?.schedules).toMatchObject([
    { message: 'Look.', model: 'small', history: 'none', gate: { command: ['./news'] } },
  ]);
});

test.each([
  'USING history=all\nLook.',
  'USING small\nLook.',
  'Look.\nUSING model=small',
  'USING colour=red\nLook.',
])('%j after a SCHEDULE is an error', (lines) =>
  expect(compileBook(`Helper\nSCHEDULE every hour\n${lines}`).definition).toBeNull(),
);
