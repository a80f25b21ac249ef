// The web editor imports this file too, so it imports nothing.

export interface KeywordSpec {
  summary: string;
  aliases?: readonly string[];
  /** Takes one line, where the others run to the next keyword. */
  isOneLine?: true;
  /** Added by Retinue. Counts only in upper case, so that prose in older books stays prose. */
  isOwn?: true;
}

const NO_EFFECT = 'Kept for Promptbook; has no effect';
const NO_TOOL = 'Has no built-in tool; connect one with USE MCP';
const WEB = "Allows the harness's own web tools, and any public host";

const TABLE = {
  GOAL: { summary: 'What the agent is for; the last counts', aliases: ['GOALS'] },
  PERSONA: { summary: 'Who the agent is', aliases: ['PERSONAE'] },
  RULE: { summary: 'Something the agent must or must not do', aliases: ['RULES'] },
  LANGUAGE: { summary: 'The languages to answer in', aliases: ['LANGUAGES'] },
  SCENARIO: { summary: 'A situation and how to handle it', aliases: ['SCENARIOS'] },
  DICTIONARY: { summary: 'Terms and their meanings' },
  'WRITING RULES': { summary: 'How to write' },
  'WRITING SAMPLE': { summary: 'Text whose voice to follow' },
  STYLE: { summary: 'The tone of replies', aliases: ['STYLES'] },
  FORMAT: { summary: 'The shape of replies', aliases: ['FORMATS'] },
  TEMPLATE: { summary: 'A pattern for replies', aliases: ['TEMPLATES'] },
  SAMPLE: { summary: 'An example to follow', aliases: ['EXAMPLE'] },
  ACTION: { summary: 'Something the agent can do', aliases: ['ACTIONS'] },
  EXPECT: { summary: 'What is expected of replies' },
  BEHAVIOUR: { summary: 'How to behave', aliases: ['BEHAVIOURS'] },
  AVOID: { summary: 'What to stay away from', aliases: ['AVOIDANCE'] },
  CONTEXT: { summary: 'Background for the work' },
  KNOWLEDGE: { summary: 'Facts, or the files, folders and URLs that hold them' },
  TEAM: { summary: 'When to ask which {Teammate}' },

  FROM: { summary: 'The {Parent} to inherit from; the last counts', isOneLine: true },
  IMPORT: { summary: 'Splices in another {Agent} or a text file', aliases: ['IMPORTS'], isOneLine: true },
  DELETE: {
    summary: 'Drops earlier commitments that share a @tag with it',
    aliases: ['CANCEL', 'DISCARD', 'REMOVE'],
    isOneLine: true,
  },

  'INITIAL MESSAGE': { summary: 'The greeting, with its quick buttons; the last counts' },
  'USER MESSAGE': { summary: "The person's side of an example exchange" },
  'AGENT MESSAGE': { summary: "The agent's side of an example exchange" },
  'INTERNAL MESSAGE': { summary: 'An unseen step in an example exchange' },
  MESSAGE: { summary: 'A message in an example exchange', aliases: ['MESSAGES'] },
  'MESSAGE SUFFIX': { summary: 'Fixed text after each reply' },
  NOTE: { summary: 'A comment; never reaches the agent', aliases: ['NOTES', 'COMMENT', 'NONCE', 'TODO'] },
  OPEN: { summary: 'The agent keeps a memory (the default)' },
  CLOSED: { summary: 'The agent keeps no memory' },
  MODEL: { summary: "The first harness's model and its options", aliases: ['MODELS'], isOneLine: true },

  'META ID': { summary: "The agent's permanent id", isOneLine: true },
  'META FULLNAME': { summary: 'The name to display', isOneLine: true },
  'META DESCRIPTION': { summary: 'A blurb about the agent' },
  'META VISIBILITY': { summary: 'PRIVATE, UNLISTED (the default) or PUBLIC', isOneLine: true },
  'META IMAGE': { summary: "The URL of the agent's picture", aliases: ['IMAGE'], isOneLine: true },
  'META COLOR': { summary: "The agent's colour", aliases: ['COLOR'], isOneLine: true },
  'META LINK': { summary: "A link on the agent's profile", isOneLine: true },
  'META DISCLAIMER': { summary: 'A notice shown with the chat' },
  'META INPUT PLACEHOLDER': { summary: 'The hint in the empty message box', isOneLine: true },
  'META THINKING MESSAGE': { summary: 'Shown while the agent works', isOneLine: true },
  'META AVATAR': { summary: NO_EFFECT, aliases: ['META VISUAL'], isOneLine: true },
  'META FONT': { summary: NO_EFFECT, aliases: ['FONT'], isOneLine: true },
  'META VOICE': { summary: NO_EFFECT, aliases: ['VOICE'], isOneLine: true },
  'META DOMAIN': { summary: NO_EFFECT, aliases: ['DOMAIN'], isOneLine: true },

  'USE MCP': { summary: "An MCP server's URL or command", aliases: ['MCP'], isOneLine: true },
  'USE PROJECT': { summary: 'A git repository to work on', aliases: ['PROJECT'], isOneLine: true },
  'USE FOLDER': {
    summary: 'A further folder to read or, with "writable", to change',
    isOneLine: true,
    isOwn: true,
  },
  'USE SKILLS': { summary: 'A skill, or a folder of skills', isOneLine: true, isOwn: true },
  'USE TIME': { summary: 'Always on: the agent knows the time' },
  'USE TIMEOUT': { summary: 'Always on: the agent can plan its wake-ups' },
  MEMORY: { summary: 'What to remember; memory is on unless the agent is CLOSED', aliases: ['MEMORIES'] },
  'USE BROWSER': { summary: WEB },
  'USE SEARCH ENGINE': { summary: WEB },
  'USE DEEPSEARCH': { summary: WEB },
  'USE CALENDAR': { summary: NO_TOOL, aliases: ['CALENDAR'] },
  'USE EMAIL': { summary: NO_TOOL },
  'USE SPAWN': { summary: NO_TOOL },
  'USE IMAGE GENERATOR': { summary: NO_TOOL },
  'USE POPUP': { summary: NO_TOOL, aliases: ['POPUP'] },
  'USE PRIVACY': { summary: NO_TOOL, aliases: ['PRIVACY'] },
  'USE USER LOCATION': { summary: NO_TOOL },

  HARNESS: { summary: 'What answers; further lines are fallbacks', isOneLine: true, isOwn: true },
  THINKING: { summary: 'low, medium, high, xhigh or max', isOneLine: true, isOwn: true },
  TIMEOUT: { summary: 'How long one attempt may take', isOneLine: true, isOwn: true },
  SCHEDULE: { summary: 'When to wake up; the lines below are the message', isOwn: true },
  WHEN: { summary: 'After SCHEDULE: wake up only if this command prints something', isOwn: true },
  USING: { summary: "After SCHEDULE: that plan's model= and history= (recent or none)", isOwn: true },
  PEOPLE: { summary: 'The members who may use the agent; admins always may', isOneLine: true, isOwn: true },
  BUDGET: { summary: 'Turns, tokens or dollars per turn, day, week or month', isOneLine: true, isOwn: true },
  PERMISSIONS: { summary: 'read-only, ask, workspace (the default) or full', isOneLine: true, isOwn: true },
  ALLOW: { summary: 'A command that needs no approval', isOneLine: true, isOwn: true },
  'ALLOW TOOL': {
    summary: 'MCP tools that need no approval',
    aliases: ['ALLOW TOOLS'],
    isOneLine: true,
    isOwn: true,
  },
  'DENY TOOL': {
    summary: 'MCP tools that the agent is not offered',
    aliases: ['DENY TOOLS'],
    isOneLine: true,
    isOwn: true,
  },
  NETWORK: { summary: 'The hosts that its programs may reach', isOneLine: true, isOwn: true },
  ENV: { summary: "The server's variables that the harness may see", isOneLine: true, isOwn: true },
  NOTIFY: {
    summary: 'A URL, a $VARIABLE holding one, or a @person to report to',
    isOneLine: true,
    isOwn: true,
  },
  CHANNEL: {
    summary: 'Where the agent can be reached: telegram, slack or email',
    isOneLine: true,
    isOwn: true,
  },
} satisfies Record<string, KeywordSpec>;

export type Keyword = keyof typeof TABLE;
export const KEYWORDS: Readonly<Record<Keyword, KeywordSpec>> = TABLE;

/** Every way to write a keyword, in upper case, with the keyword that it means. */
export const SPELLINGS: ReadonlyMap<string, Keyword> = new Map(
  (Object.keys(KEYWORDS) as Keyword[]).flatMap((keyword) =>
    [keyword, ...(KEYWORDS[keyword].aliases ?? [])].map((spelling) => [spelling, keyword] as const),
  ),
);

const LONGEST_FIRST = [...SPELLINGS.keys()].sort((a, b) => b.length - a.length);
const PATTERN = `^(?:${LONGEST_FIRST.join('|').replaceAll(' ', '\\s+')})(?=[\\s:]|$)`;
const IN_UPPER_CASE = new RegExp(PATTERN);
const IN_ANY_CASE = new RegExp(PATTERN, 'i');

export interface KeywordMatch {
  keyword: Keyword;
  written: string;
}

/** The keyword that a line starts with, once its indentation is taken off. */
export function keywordAt(line: string, letterCase: 'upper' | 'any' = 'upper'): KeywordMatch | null {
  const written = (letterCase === 'upper' ? IN_UPPER_CASE : IN_ANY_CASE).exec(line)?.[0];
  if (!written) return null;

  const keyword = SPELLINGS.get(written) ?? SPELLINGS.get(written.toUpperCase().replace(/\s+/g, ' '));
  return keyword ? { keyword, written } : null;
}
