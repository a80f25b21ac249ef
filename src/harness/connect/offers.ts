import { Fault } from '../../base/errors.ts';
import { nearest } from '../../book/nearest.ts';
import { DETECTED_HARNESSES } from '../harnesses.ts';
import { claudeLogin, codexLogin, type Login } from './logins.ts';

export type Connectable = (typeof DETECTED_HARNESSES)[number];

/** A line of `.env`. With no `value`, it is asked for. An empty one is unset. */
export interface Setting {
  name: string;
  value?: string;
  suggestion?: string;
  isOptional?: boolean;
}

/** One way to connect a harness: a login of Retinue's own, the user's everyday one, or lines in `.env`. */
export type Way = { label: string } & ({ login: Login } | { everyday: string } | { settings: Setting[] });

interface Offer {
  title: string;
  npmPackage?: string;
  ways: Way[];
}

const key = (label: string, name: string, ...more: Setting[]): Way => ({
  label,
  settings: [{ name }, ...more],
});
const everyday = (command: string): Way => ({
  label: 'Your everyday login, outside the sandbox',
  everyday: command,
});

/** An address left from another provider would be sent the new key. */
const openAiKey = key(
  'An OpenAI API key',
  'OPENAI_API_KEY',
  { name: 'OPENAI_BASE_URL', value: '' },
  { name: 'OPENAI_MODEL', value: '' },
);
const anthropicKey = key('An Anthropic API key', 'ANTHROPIC_API_KEY');

export const OFFERS: Record<Connectable, Offer> = {
  'claude-code': {
    title: 'Claude Code',
    npmPackage: '@anthropic-ai/claude-code',
    ways: [
      { label: 'A Claude subscription, with a login for the sandbox', login: claudeLogin },
      key('A token from "claude setup-token"', 'CLAUDE_CODE_OAUTH_TOKEN'),
      anthropicKey,
      everyday('claude auth login'),
    ],
  },
  'openai-codex': {
    title: 'Codex',
    npmPackage: '@openai/codex',
    ways: [
      { label: 'A ChatGPT plan, with a login for the sandbox', login: codexLogin([]) },
      { label: 'The same, on a machine with no browser', login: codexLogin(['--device-auth']) },
      openAiKey,
      everyday('codex login'),
    ],
  },
  gemini: {
    title: 'Gemini CLI',
    npmPackage: '@google/gemini-cli',
    ways: [
      key('A Gemini API key', 'GEMINI_API_KEY'),
      { ...everyday('gemini'), label: 'A Code Assist Standard or Enterprise login, outside the sandbox' },
    ],
  },
  opencode: {
    title: 'OpenCode',
    npmPackage: 'opencode-ai',
    ways: [
      key('An OpenCode key', 'OPENCODE_API_KEY'),
      anthropicKey,
      openAiKey,
      everyday('opencode auth login'),
    ],
  },
  'github-copilot': {
    title: 'GitHub Copilot CLI',
    npmPackage: '@github/copilot',
    ways: [key('A GitHub token that may use Copilot', 'COPILOT_GITHUB_TOKEN'), everyday('copilot login')],
  },
  'qwen-code': {
    title: 'Qwen Code',
    npmPackage: '@qwen-code/qwen-code',
    ways: [
      key('An API key', 'OPENAI_API_KEY', { name: 'OPENAI_BASE_URL' }, { name: 'OPENAI_MODEL' }),
      everyday('qwen'),
    ],
  },
  cline: {
    title: 'Cline',
    npmPackage: 'cline',
    ways: [
      key('An API key', 'CLINE_API_KEY', { name: 'CLINE_PROVIDER', suggestion: 'cline' }),
      everyday('cline auth'),
    ],
  },
  api: {
    title: 'A model API',
    ways: [
      openAiKey,
      anthropicKey,
      key(
        'An OpenRouter key',
        'OPENAI_API_KEY',
        { name: 'OPENAI_BASE_URL', value: 'https://openrouter.ai/api/v1' },
        { name: 'OPENAI_MODEL' },
      ),
      key('A Gemini API key', 'GEMINI_API_KEY'),
      key('A Mistral API key', 'MISTRAL_API_KEY'),
      key('A DeepSeek API key', 'DEEPSEEK_API_KEY'),
      {
        label: 'Ollama, vLLM or another compatible server',
        settings: [
          { name: 'OPENAI_BASE_URL', suggestion: 'http://localhost:11434/v1' },
          { name: 'OPENAI_MODEL', isOptional: true },
          { name: 'OPENAI_API_KEY', isOptional: true },
        ],
      },
    ],
  },
};

/** What is wrong with a value that someone typed, if anything is. */
export function problemWith({ name, isOptional }: Setting, answer: string): string | undefined {
  if (answer === '') return isOptional ? undefined : 'This is needed.';
  if (/[^!-~]|['"`]/.test(answer)) {
    return 'Give only the value, with no quotes, spaces or special characters.';
  }
  if (answer.startsWith(`${name}=`)) return `Leave out "${name}=".`;

  const isAddress = /^https?:\/\//i.test(answer) && URL.canParse(answer);
  return name.endsWith('_URL') && !isAddress
    ? 'Give an address that starts with http:// or https://.'
    : undefined;
}

/** The steps as text, for where nobody can be asked. */
export function describeOffer(name: Connectable): string {
  const { title, npmPackage, ways } = OFFERS[name];

  const stepOf = (way: Way): string => {
    if ('login' in way) return `run "retinue connect ${name}" in a terminal`;
    if ('everyday' in way) return `run "${way.everyday}" and sign in`;

    const needed = way.settings.filter(({ value, isOptional }) => value !== '' && !isOptional);
    return `put ${needed.map((one) => `${one.name}=${one.value ?? one.suggestion ?? '…'}`).join(' and ')} in .env`;
  };

  return [
    `${title} (${name})`,
    npmPackage ? `  Install it with "npm install -g ${npmPackage}". Then use one of:` : '  Use one of:',
    ...ways.map((way) => `  - ${way.label}: ${stepOf(way)}`),
  ].join('\n');
}

export function harnessNamed(typed: string): Connectable {
  // People type the program's name as often as the harness's.
  const word = typed.trim().toLowerCase();
  const found = DETECTED_HARNESSES.find((name) => name === word || name.split('-').includes(word));
  if (found && word !== 'code' && word !== 'openai') return found;

  const guess = nearest(word, DETECTED_HARNESSES);
  const remedy = guess ? `Did you mean ${guess}?` : `Name one of ${DETECTED_HARNESSES.join(', ')}.`;
  const cause = ['acp', 'command', 'langgraph'].includes(word)
    ? `"${word}" needs no connecting: name it in a book's HARNESS line, as docs/harnesses.md shows.`
    : `There is no harness "${typed}". ${remedy}`;
  throw new Fault('invalid', 'unknown_harness', cause);
}
