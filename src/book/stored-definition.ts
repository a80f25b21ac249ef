import * as z from 'zod';
import { Fault } from '../base/errors.ts';
import {
  type Definition,
  HARNESS_NAMES,
  HISTORY_MODES,
  PERMISSIONS,
  SERVICES,
  THINKING_LEVELS,
} from './definition.ts';

const text = z.string();
const words = z.array(text);
const orNull = <Value extends z.ZodType>(value: Value) => value.nullable().default(null);
const listOf = <Item extends z.ZodType>(item: Item) => z.array(item).default(() => []);

/** A field that is added to `Definition` must be added here, with the default that older versions then get. */
const Stored: z.ZodType<Definition> = z.object({
  id: orNull(text),
  name: text,
  slug: text,
  instructions: text.default(''),
  goal: orNull(text),
  isOpen: z.boolean().default(true),
  profile: z
    .object({
      fullName: orNull(text),
      description: orNull(text),
      visibility: z.enum(['private', 'unlisted', 'public']).default('unlisted'),
      image: orNull(text),
      color: orNull(text),
      links: listOf(text),
      disclaimer: orNull(text),
      inputPlaceholder: orNull(text),
      thinkingMessages: listOf(text),
      greeting: orNull(text),
      buttons: listOf(z.object({ label: text, text, action: z.enum(['send', 'draft']).default('send') })),
    })
    .prefault({}),
  messageSuffix: orNull(text),
  people: orNull(words),

  knowledge: listOf(
    z.discriminatedUnion('kind', [
      z.object({ kind: z.literal('url'), url: text, namedBy: text.optional() }),
      z.object({ kind: z.literal('path'), path: text }),
    ]),
  ),
  team: listOf(z.object({ slug: text, name: text, instructions: text.default('') })),
  mcpServers: listOf(
    z.discriminatedUnion('kind', [
      z.object({
        kind: z.literal('url'),
        name: text,
        url: text,
        headers: listOf(z.object({ name: text, value: text })),
        oauth: orNull(
          z.object({
            clientId: orNull(text),
            clientSecret: orNull(text),
            scope: orNull(text),
            isForClient: z.boolean().default(false),
          }),
        ),
      }),
      z.object({ kind: z.literal('command'), name: text, command: text, args: listOf(text), dir: text }),
    ]),
  ),
  allowedTools: listOf(text),
  deniedTools: listOf(text),
  projects: listOf(
    z.object({
      name: text,
      repository: text,
      branch: text.optional(),
      setup: words.optional(),
      publish: z.literal('auto').optional(),
    }),
  ),
  folders: listOf(z.object({ path: text, isWritable: z.boolean().default(false) })),
  skills: listOf(text),
  usesWeb: z.boolean().default(false),
  network: listOf(text),

  harnesses: listOf(
    z.object({ name: z.enum(HARNESS_NAMES), args: listOf(text), model: orNull(text), dir: text }),
  ),
  model: z
    .object({
      name: orNull(text),
      temperature: orNull(z.number()),
      contextTokens: orNull(z.number()),
      hasTools: z.boolean().default(true),
      price: z.object({ input: z.number(), output: z.number(), cached: z.number().optional() }).optional(),
    })
    .prefault({}),
  thinking: orNull(z.enum(THINKING_LEVELS)),
  timeoutMs: orNull(z.number()),

  schedules: listOf(
    z.object({
      line: z.number(),
      schedule: text,
      message: text,
      gate: orNull(z.object({ command: words, dir: text })),
      model: orNull(text),
      history: z.enum(HISTORY_MODES).default('recent'),
    }),
  ),
  budgets: listOf(
    z.object({
      amount: z.number(),
      unit: z.enum(['turns', 'tokens', 'dollars']),
      period: z.enum(['day', 'week', 'month']),
    }),
  ),
  turnBudgets: listOf(z.object({ amount: z.number(), unit: z.enum(['tokens', 'dollars']) })),
  permissions: z.enum(PERMISSIONS).default('workspace'),
  allowedCommands: listOf(words),
  variables: listOf(text),
  notify: listOf(z.object({ address: text, always: z.boolean().default(false) })),
  channels: listOf(z.object({ service: z.enum(SERVICES), variables: words, api: orNull(text) })),
});

/** Reads a definition that this release or an earlier one stored for the book at `path`. */
export function parseDefinition(json: string, path: string): Definition {
  const { data, error } = Stored.safeParse(JSON.parse(json));
  if (!error) return data;

  const field = z.core.toDotPath(error.issues[0]?.path ?? []);
  const message = `The stored version of ${path} has a value of "${field}" that this release cannot read. Run the release that stored it, or restore a backup.`;
  throw new Fault('unavailable', 'unreadable_definition', message, { cause: error });
}
