/**
 * All that a book means, once its parents and imports are resolved. Plain JSON: each version is stored, and a
 * turn runs on a stored one. A local path is relative to the project folder, unless it was written absolute.
 */
export interface Definition {
  /** `META ID`. */
  id: string | null;
  name: string;
  slug: string;
  /** The prompt compiled from every instruction keyword, inline knowledge included. */
  instructions: string;
  goal: string | null;
  /** Whether the agent keeps a memory. */
  isOpen: boolean;
  profile: Profile;
  messageSuffix: string | null;
  /** `PEOPLE`: the members who may use it. With none, its visibility decides. */
  people: string[] | null;

  knowledge: KnowledgeSource[];
  team: Teammate[];
  mcpServers: McpServer[];
  /** `ALLOW TOOL` and `DENY TOOL`: patterns of `SERVER_TOOL`. */
  allowedTools: string[];
  deniedTools: string[];
  projects: ProjectSource[];
  folders: LentFolder[];
  /** `USE SKILLS`: each is the path of a skill, or of a folder of them. */
  skills: string[];
  usesWeb: boolean;
  /** `NETWORK`: each is `host`, `*.domain`, either with `:port`, `packages` or `any`. */
  network: string[];

  /** The first answers, and the rest are its fallbacks. Empty leaves the choice to the server. */
  harnesses: HarnessChoice[];
  /** `MODEL`, which applies to the first harness. */
  model: ModelChoice;
  thinking: ThinkingLevel | null;
  timeoutMs: number | null;

  schedules: BookSchedule[];
  budgets: Budget[];
  /** `BUDGET … per turn`. */
  turnBudgets: TurnBudget[];
  permissions: Permissions;
  /** `ALLOW`: each command's leading words. */
  allowedCommands: string[][];
  /** `ENV`: names of the server's variables. */
  variables: string[];
  notify: NotifyTarget[];
  channels: ChannelLine[];
}

/** What the web app shows of an agent. */
export interface Profile {
  fullName: string | null;
  description: string | null;
  visibility: 'private' | 'unlisted' | 'public';
  image: string | null;
  color: string | null;
  links: string[];
  disclaimer: string | null;
  inputPlaceholder: string | null;
  thinkingMessages: string[];
  /** `INITIAL MESSAGE`, less its buttons. */
  greeting: string | null;
  buttons: { label: string; text: string; action: 'send' | 'draft' }[];
}

export type KnowledgeSource =
  | {
      kind: 'url';
      url: string;
      /** The URL of the fetched book that names it, which may lead no further than a redirect could. */
      namedBy?: string;
    }
  | { kind: 'path'; path: string };

export interface Teammate {
  slug: string;
  name: string;
  /** The words around the reference, which say when to ask. */
  instructions: string;
}

export type McpServer = RemoteServer | ProgramServer;

/** Its texts are as written, with their `$VARIABLE`s. */
export interface RemoteServer {
  kind: 'url';
  name: string;
  url: string;
  headers: { name: string; value: string }[];
  /** Most servers that use OAuth need none of this. */
  oauth: {
    clientId: string | null;
    clientSecret: string | null;
    scope: string | null;
    /** The client's own credentials are the login, and no person signs in. */
    isForClient: boolean;
  } | null;
}

export interface ProgramServer {
  kind: 'command';
  name: string;
  command: string;
  args: string[];
  dir: string;
}

export interface ProjectSource {
  /** The name of its checkouts' folders. */
  name: string;
  /** A URL or a local path. */
  repository: string;
  /** The base of its changes. By default, the branch that the repository is on when it is first copied. */
  branch?: string;
  /** A program and its arguments, run once in each checkout. */
  setup?: string[];
  /** `auto` makes a pull request of what unattended work commits. */
  publish?: 'auto';
}

/** `USE FOLDER`. */
export interface LentFolder {
  path: string;
  isWritable: boolean;
}

export const HARNESS_NAMES = [
  'claude-code',
  'openai-codex',
  'gemini',
  'opencode',
  'github-copilot',
  'qwen-code',
  'cline',
  'acp',
  'api',
  'langgraph',
  'command',
] as const;
export type HarnessName = (typeof HARNESS_NAMES)[number];

export interface HarnessChoice {
  name: HarnessName;
  /** The words after the name, unquoted, less `model=`. */
  args: string[];
  model: string | null;
  /** The folder that paths among the arguments resolve from. */
  dir: string;
}

export interface ModelChoice {
  name: string | null;
  temperature: number | null;
  contextTokens: number | null;
  hasTools: boolean;
  price?: Price;
}

/** Dollars for a million tokens. */
export interface Price {
  input: number;
  output: number;
  /** For input that is read from the provider's cache. By default, as for other input. */
  cached?: number;
}

export const THINKING_LEVELS = ['low', 'medium', 'high', 'xhigh', 'max'] as const;
export type ThinkingLevel = (typeof THINKING_LEVELS)[number];

export interface BookSchedule {
  line: number;
  /** As written: `0 2 * * 1-5 Europe/Prague`, `every 6 hours`. */
  schedule: string;
  message: string;
  /** `WHEN`: a program and its arguments, with the folder to run it in. */
  gate: { command: string[]; dir: string } | null;
  /** From `USING`. */
  model: string | null;
  history: HistoryMode;
}

/** What a wake-up is given of its plan's earlier reports. */
export const HISTORY_MODES = ['recent', 'none'] as const;
export type HistoryMode = (typeof HISTORY_MODES)[number];

export interface Budget {
  amount: number;
  unit: 'turns' | 'tokens' | 'dollars';
  period: 'day' | 'week' | 'month';
}

export interface TurnBudget {
  amount: number;
  unit: 'tokens' | 'dollars';
}

export const PERMISSIONS = ['read-only', 'ask', 'workspace', 'full'] as const;
export type Permissions = (typeof PERMISSIONS)[number];

export interface NotifyTarget {
  /** A URL, `$NAME` for the variable that holds one, or `@name` for a paired person. */
  address: string;
  /** Whether quiet wake-ups are reported too. */
  always: boolean;
}

export const SERVICES = ['telegram', 'slack', 'email'] as const;
export type ServiceName = (typeof SERVICES)[number];

/** The variables that each service's line takes, by their usual names. */
export const CHANNEL_VARIABLES: Record<ServiceName, readonly string[]> = {
  telegram: ['TELEGRAM_BOT_TOKEN'],
  slack: ['SLACK_BOT_TOKEN', 'SLACK_APP_TOKEN'],
  email: ['IMAP_URL', 'SMTP_URL'],
};

/** `CHANNEL`. A book has at most one for each service. */
export interface ChannelLine {
  service: ServiceName;
  /** The names of the server's variables that hold its credentials. */
  variables: string[];
  /** Another server than the service's own, with no slash at its end. */
  api: string | null;
}
