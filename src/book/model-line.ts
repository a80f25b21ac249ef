import type { ModelChoice, Price } from './definition.ts';
import { mistake, oneOf, quote } from './mistake.ts';

export const DEFAULT_MODEL: Readonly<ModelChoice> = {
  name: null,
  temperature: null,
  contextTokens: null,
  hasTools: true,
};

const OPTIONS = ['name', 'temperature', 'context', 'tools', 'price'] as const;
/** Promptbook passes these to its model API. No harness takes them. */
const IDLE_OPTIONS = ['topp', 'topk', 'maxtokens', 'frequencypenalty', 'presencepenalty', 'seed'];

export interface ModelLine {
  /** Only what the line sets, so that several lines add up. */
  changes: Partial<ModelChoice>;
  idleOptions: string[];
}

/** Reads `NAME [temperature=0.3] [context=8192] [tools=off] [price=3/15]`, as `MODEL` and `--model` take it. */
export function parseModel(text: string): ModelChoice {
  return { ...DEFAULT_MODEL, ...readModelLine(text).changes };
}

export function readModelLine(text: string): ModelLine {
  const words = text
    .trim()
    .replace(/\s+/g, ' ')
    .replace(/ ?= ?/g, '=')
    .replace(/(?<=\d) ?\/ ?(?=[$\d])/g, '/')
    .split(' ');
  const line: ModelLine = { changes: {}, idleOptions: [] };

  for (let at = 0; at < words.length; at++) {
    const word = words[at] ?? '';
    const equalsAt = word.indexOf('=');

    if (equalsAt >= 0) set(line, word.slice(0, equalsAt), word.slice(equalsAt + 1));
    else if (isOption(word.replace(/:$/, ''))) set(line, word.replace(/:$/, ''), words[++at] ?? '');
    else if (at === 0) set(line, 'name', word);
    else {
      throw mistake(
        `A model's name is one word, so ${quote(word)} is too much. Write options as "temperature=0.3".`,
      );
    }
  }
  return line;
}

function isIdle(option: string): boolean {
  return IDLE_OPTIONS.includes(option.toLowerCase().replace(/[_-]/g, ''));
}

function isOption(word: string): boolean {
  return isIdle(word) || OPTIONS.some((option) => option === word.toLowerCase());
}

function set({ changes, idleOptions }: ModelLine, option: string, written: string): void {
  if (isIdle(option)) return void idleOptions.push(option);

  const known = oneOf(option, OPTIONS, 'option of a model');
  const value = written.replace(/^["'`“„‘‚](.*)["'`”“’‘]$/, '$1');
  if (!value) throw mistake(`The model's ${known} is missing. Write it as in "gpt-5 temperature=0.3".`);

  if (known === 'name') changes.name = value.toLowerCase() === 'default' ? null : value;
  if (known === 'temperature') changes.temperature = temperatureOf(value);
  if (known === 'context') changes.contextTokens = contextOf(value);
  if (known === 'price') changes.price = priceOf(value);
  if (known === 'tools') changes.hasTools = oneOf(value, ['on', 'off'], 'setting for tools') === 'on';
}

function temperatureOf(value: string): number {
  const temperature = Number(value.replace(',', '.'));
  if (temperature >= 0 && temperature <= 2) return temperature;
  throw mistake(`${quote(value)} is no temperature. Give a number from 0 to 2.`);
}

function priceOf(value: string): Price {
  const parts = (value === '0' ? '0/0' : value).split('/').map((part) => part.replace(/^\$/, ''));
  const [input, output, cached] = parts.map(Number);
  const isSound = parts.length <= 3 && parts.every((part) => /^\d{0,6}\.?\d{1,9}$/.test(part));
  if (isSound && input !== undefined && output !== undefined) return { input, output, cached };

  throw mistake(
    `${quote(value)} is no price. Give the dollars for a million tokens in and out, as in "price=3/15", or "price=0".`,
  );
}

function contextOf(value: string): number {
  const tokens = Number(value.replace(/[,_]/g, '').replace(/k$/i, 'e3'));
  if (Number.isSafeInteger(tokens) && tokens > 0) return tokens;
  throw mistake(`${quote(value)} is no size of a context. Give a number of tokens, as in "context=8192".`);
}
