import * as z from 'zod';
import { checkTimeZone } from '../base/time-zone.ts';
import { THINKING_LEVELS } from '../book/definition.ts';
import { nearest } from '../book/nearest.ts';

/** What `retinue start` takes as flags. Each that is left out comes from its `RETINUE_*` variable or its default. */
export interface ServerOptions {
  port?: number;
  host?: string;
  publicUrl?: string;
  /** Addresses or ranges, separated by commas. */
  trustProxy?: string;
  /** As after `HARNESS` in a book. */
  harness?: string;
  model?: string;
  thinkingLevel?: (typeof THINKING_LEVELS)[number];
  maxParallel?: number;
  maxAttempts?: number;
  leaseSeconds?: number;
  timeZone?: string;
  /** A SQLite file or a `postgres://` URL. */
  database?: string;
  sandbox?: 'auto' | 'on' | 'off';
  processNamespace?: boolean;
  allowCredits?: boolean;
  ui?: boolean;
  verbose?: boolean;
  demo?: boolean;
}

/** @internal Keeps zod out of the shipped types, here and below. */
export interface Option<Value> {
  flag: string;
  summary: string;
  /** Completes "… must be". */
  expected: string;
  /** Takes the value as typed, or as a program gives it. */
  schema: z.ZodType<Value>;
}

const text = { expected: 'some text', schema: z.string().trim().min(1) };
const toggle = { expected: 'true or false', schema: z.boolean().or(z.stringbool()) };

function whole(min: number, max: number): Pick<Option<number>, 'expected' | 'schema'> {
  const digits = z.string().trim().regex(/^\d+$/).transform(Number);
  return {
    expected: `a whole number from ${min} to ${max}`,
    schema: z.number().or(digits).pipe(z.int().min(min).max(max)),
  };
}

function oneOf<const Word extends string>(
  words: readonly [Word, ...Word[]],
): Pick<Option<Word>, 'expected' | 'schema'> {
  return {
    expected: `one of ${words.join(', ')}`,
    schema: z.string().trim().toLowerCase().pipe(z.enum(words)),
  };
}

/** @internal */
export const OPTIONS: { [Name in keyof ServerOptions]-?: Option<NonNullable<ServerOptions[Name]>> } = {
  port: {
    flag: '--port <port>',
    summary: 'the port; 0 picks a free one (default: 4440)',
    ...whole(0, 65_535),
  },
  host: { flag: '--host <address>', summary: 'the address to listen on (default: 127.0.0.1)', ...text },
  publicUrl: {
    flag: '--public-url <url>',
    summary: 'where people reach the server, if through a proxy',
    expected: 'an address with no path, such as https://agents.example.com',
    schema: z
      .string()
      .trim()
      .regex(/^https?:\/\/[^/\s]+\/?$/i)
      .pipe(z.url())
      .transform((url) => new URL(url).origin),
  },
  trustProxy: {
    flag: '--trust-proxy <addresses>',
    summary: 'the proxies whose forwarding headers count, separated by commas',
    ...text,
  },
  harness: {
    flag: '--harness <name>',
    summary: 'what answers a book with no HARNESS (default: the first usable)',
    ...text,
  },
  model: { flag: '--model <name>', summary: 'the model for a book with no MODEL', ...text },
  thinkingLevel: {
    flag: '--thinking-level <level>',
    summary: THINKING_LEVELS.join(', '),
    ...oneOf(THINKING_LEVELS),
  },
  maxParallel: { flag: '--max-parallel <count>', summary: 'turns at once (default: 3)', ...whole(1, 1000) },
  maxAttempts: {
    flag: '--max-attempts <count>',
    summary: 'tries at each turn (default: 3)',
    ...whole(1, 100),
  },
  leaseSeconds: {
    flag: '--lease-seconds <seconds>',
    summary: "how long until another node takes over a silent one's work (default: 30)",
    ...whole(1, 3600),
  },
  timeZone: {
    flag: '--time-zone <zone>',
    summary: "for plans and budgets (default: this machine's)",
    expected: 'a time zone, such as Europe/Prague',
    schema: text.schema.transform(checkTimeZone),
  },
  database: {
    flag: '--database <file or url>',
    summary: 'a SQLite file or a postgres:// URL (default: .retinue/retinue.sqlite)',
    ...text,
  },
  sandbox: {
    flag: '--sandbox <mode>',
    summary: 'auto, on or off (default: auto)',
    ...oneOf(['auto', 'on', 'off']),
  },
  processNamespace: {
    flag: '--no-process-namespace',
    summary: 'let programs outside the sandbox use sudo and see other processes',
    ...toggle,
  },
  allowCredits: {
    flag: '--allow-credits',
    summary: 'let a harness spend paid credits past its subscription',
    ...toggle,
  },
  ui: { flag: '--no-ui', summary: 'print plain lines instead of the dashboard', ...toggle },
  verbose: { flag: '--verbose', summary: 'log more', ...toggle },
  demo: {
    flag: '--demo',
    summary: 'look around with a scripted model, in a data folder of its own',
    ...toggle,
  },
};

/** `--max-parallel` has `RETINUE_MAX_PARALLEL`, and `--no-ui` has `RETINUE_NO_UI`. @internal */
export function variableOf({ flag }: Option<unknown>): string {
  return `RETINUE_${flag
    .replace(/^--| .*/g, '')
    .replaceAll('-', '_')
    .toUpperCase()}`;
}

/** Warnings for variables that are a slip away from one of ours, and so have no effect. */
export function mistypedVariables(names: string[]): string[] {
  const ours = [
    ...Object.values<Option<unknown>>(OPTIONS).map(variableOf),
    'RETINUE_ADMIN_KEY',
    'RETINUE_NOTIFY_SECRET',
  ];
  const bare = (name: string): string => name.slice('RETINUE_'.length);

  return names
    .filter((name) => name.startsWith('RETINUE_') && !ours.includes(name))
    .flatMap((name) => {
      const meant = nearest(bare(name), ours.map(bare));
      return meant ? `${name} has no effect. Did you mean RETINUE_${meant}?` : [];
    });
}
