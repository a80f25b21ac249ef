import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../base/clock.ts';
import {
  type Budget,
  type NotifyTarget,
  PERMISSIONS,
  THINKING_LEVELS,
  type TurnBudget,
} from '../definition.ts';
import { parseHarness } from '../harness-line.ts';
import { mistake, oneOf, quote } from '../mistake.ts';
import { readModelLine } from '../model-line.ts';
import { readHosts } from '../network-line.ts';
import { warnOfIdleAllow } from '../options.ts';
import { isUrl } from '../references.ts';
import { splitWords } from '../words.ts';
import { readChannel } from './channel.ts';
import { type Readers, set, warnIfMissing } from './reader.ts';

const VARIABLE = /^[A-Za-z_]\w*$/;
const DURATION_PART =
  /(\d+(?:\.\d+)?) ?(?:(d)(?:ays?)?|(h)(?:ours?|rs?)?|(m)(?:in(?:ute)?s?)?|(s)(?:ec(?:ond)?s?)?)(?: and |,? )?/gy;
const UNIT_MS: Record<string, number> = { d: DAY_MS, h: HOUR_MS, m: MINUTE_MS, s: SECOND_MS };
const LONGEST_TIMEOUT_MS = 7 * DAY_MS;

const BUDGET =
  /^(\$ ?)?(\d[\d,_ ]{0,20}?(?:\.\d+)?) ?(k|m|million)? ?(turns?|tokens?|dollars?|usd|\$)?(?: per | an? | ?\/ ?)(\w+)\.?$/;
const MULTIPLIERS: Record<string, string> = { k: 'e3', m: 'e6', million: 'e6' };

/** The keywords that say how the agent's turns are run. */
export const RUNNING_READERS = {
  HARNESS: (content, place) => {
    const { dir, volume } = place;
    const harness = parseHarness(content, dir);
    if (harness.name !== 'langgraph' && harness.args[0]?.includes('/')) warnIfMissing(harness.args[0], place);

    return (draft) => {
      // A child that names a harness means to use it, not to add a fallback to its parent's.
      if (draft.harnessesFrom !== volume) draft.definition.harnesses = [];
      draft.harnessesFrom = volume;
      draft.definition.harnesses.push(harness);
    };
  },
  MODEL: (content, { block, findings }) => {
    const { changes, idleOptions } = readModelLine(content);
    for (const option of idleOptions) {
      findings.add('info', block.line, `The option ${quote(option)} has no effect in Retinue.`);
    }
    return ({ definition }) => Object.assign(definition.model, changes);
  },
  THINKING: (content) => set({ thinking: oneOf(content, THINKING_LEVELS, 'thinking level') }),
  TIMEOUT: (content) => set({ timeoutMs: readTimeout(content) }),
  PERMISSIONS: (content) => set({ permissions: oneOf(content, PERMISSIONS, 'level of permissions') }),
  BUDGET: (content) => {
    const budget = readBudget(content);
    return ({ definition }) =>
      'period' in budget ? definition.budgets.push(budget) : definition.turnBudgets.push(budget);
  },
  ALLOW: (content, place) => {
    const words = splitWords(content);
    if (!words[0]) throw mistake('ALLOW names no command. Write its leading words, as in "ALLOW npm test".');
    warnOfIdleAllow(words, place);
    return ({ definition }) => definition.allowedCommands.push(words);
  },
  PEOPLE: (content, { volume }) => {
    const names = content
      .split(/\s*[,;]\s*(?:and\s+)?|\s+and\s+/)
      .map((name) => name.replace(/^@|\.$/g, ''))
      .filter(Boolean);
    if (names.length === 0) {
      throw mistake(
        'PEOPLE names nobody. Write it as in "PEOPLE dana, robin", or "META VISIBILITY PRIVATE" for admins alone.',
      );
    }
    return (draft) => {
      // A child that names its people means those, and not its parent's too.
      draft.definition.people = [
        ...((draft.peopleFrom === volume && draft.definition.people) || []),
        ...names,
      ];
      draft.peopleFrom = volume;
    };
  },

  NETWORK: (content) => {
    const hosts = readHosts(content);
    return ({ definition }) => definition.network.push(...hosts);
  },

  ENV: (content) => {
    const names = readVariables(content);
    return ({ definition }) => {
      for (const name of names) definition.variables.push(name);
    };
  },
  NOTIFY: (content) => {
    const target = readNotifyTarget(content);
    return ({ definition }) => definition.notify.push(target);
  },

  CHANNEL: readChannel,
} satisfies Readers;

function simplify(content: string): string {
  return content.toLowerCase().replace(/\s+/g, ' ');
}

function readTimeout(content: string): number {
  const text = simplify(content);
  let totalMs = 0;
  let length = 0;

  for (const [part, amount, ...units] of text.matchAll(DURATION_PART)) {
    totalMs += Number(amount) * (UNIT_MS[units.join('')] ?? 0);
    length += part.length;
  }

  if (length === text.length && totalMs >= SECOND_MS && totalMs <= LONGEST_TIMEOUT_MS) {
    return Math.round(totalMs);
  }
  throw mistake(
    `${quote(content)} is no timeout. Give one from 1 second to 7 days, as in "TIMEOUT 45 minutes".`,
  );
}

export function readBudget(content: string): Budget | TurnBudget {
  const [, sign, digits = '', multiplier = '', word, period = ''] = BUDGET.exec(simplify(content)) ?? [];
  const unit = word?.startsWith('turn') ? 'turns' : word?.startsWith('token') ? 'tokens' : 'dollars';

  if (/^[1-9]\d{0,2}\.\d{3}$/.test(digits) && !multiplier) {
    throw mistake(
      `The point in ${digits} may mark thousands or a fraction. Write ${digits.replace('.', '')}, or give fewer decimals.`,
    );
  }

  // Only groups of three are thousands: "$1,50" must not become 150.
  const amount = Number(digits.replace(/[,_ ](?=\d{3}(?!\d))/g, '') + (MULTIPLIERS[multiplier] ?? ''));
  const isSound =
    unit === 'dollars' ? (sign || word) && Number.isFinite(amount) : !sign && Number.isInteger(amount);
  if (isSound) {
    const per = oneOf(period, ['turn', 'day', 'week', 'month'], 'period of a budget');
    if (per !== 'turn') return { amount, unit, period: per };
    if (unit !== 'turns' && amount > 0) return { amount, unit };
  }

  throw mistake(
    `${quote(content)} is no budget. Write it as "20 turns per day", "500k tokens per week", "$7.50 per month" or "$2 per turn".`,
  );
}

function readVariables(content: string): string[] {
  const names = content
    .split(/[\s,]+/)
    .filter(Boolean)
    .map((name) => name.replace(/^\$/, ''));
  if (names.length > 0 && names.every((name) => VARIABLE.test(name))) return names;

  // What stands there may be a secret, so it is not repeated.
  throw mistake('ENV takes the names of variables, as in "ENV GITHUB_TOKEN". Their values belong in .env.');
}

function readNotifyTarget(content: string): NotifyTarget {
  const words = content.split(/\s+/);
  const [address = '', ...extra] = words.filter((word) => word.toLowerCase() !== 'always');
  const always = words.length > extra.length + 1;
  // A name may have several words.
  const person = [address, ...extra].join(' ');
  const variable = /^\$\{(\w+)\}$|^\$(\w+)$|^([A-Z_\d]+)$/.exec(address)?.slice(1).join('') ?? '';

  if (/^@[\p{L}\p{N}][^@,]*$/u.test(person)) return { address: person.toLowerCase(), always };
  if (extra.length === 0 && isUrl(address)) return { address, always };
  if (extra.length === 0 && VARIABLE.test(variable)) return { address: `$${variable}`, always };
  throw mistake(
    'NOTIFY takes one URL, or a variable that holds one, as in "NOTIFY $SLACK_WEBHOOK_URL always". For one paired person, write "NOTIFY @dana".',
  );
}
