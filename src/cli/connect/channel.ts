import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Fault, messageOf } from '../../base/errors.ts';
import { replaceFile, throughLinks } from '../../base/replace-file.ts';
import {
  CHANNEL_VARIABLES,
  type ChannelLine,
  type Definition,
  type ServiceName,
} from '../../book/definition.ts';
import { withLine } from '../../book/line-edit.ts';
import { exampleOf } from '../../book/readers/channel.ts';
import { loadLibrary } from '../../core/agents/library.ts';
import { channelOf } from '../../features/channels/services.ts';
import { saveInProject } from '../../ops/connect/env-edit.ts';
import { tryChannel } from '../../ops/doctor/channels.ts';
import type { Config } from '../../server/config.ts';
import type { Dialogue } from './dialogue.ts';

const NEXT = 'With the server running, run "retinue pair" and send the code to the bot.';

/** Takes a person from nothing to a bot that answers. Nothing is saved before the service has accepted it. */
export async function connectChannel(
  config: Config,
  dialogue: Dialogue,
  service: ServiceName,
): Promise<void> {
  const { setUp } = await channelOf(service);
  const books = await booksOf(config);
  if (books.length === 0)
    refuse('There is no agent yet. Run "retinue init", or "retinue check" for what is wrong.');

  const choices = books.map((book) => ({ value: book, label: book.name, hint: book.path }));
  const book = await dialogue.choose('Which agent should answer there?', choices);
  dialogue.tell(setUp.steps(book.name));

  // Each agent has a bot of its own, and so variables of its own.
  const taken = books.flatMap(({ channels }) => channels.flatMap(({ variables }) => variables));
  const prefix = `${book.slug.toUpperCase().replace(/\W/g, '_').replace(/^\d/, '_$&')}_`;
  const variables = CHANNEL_VARIABLES[service].map((name) => (taken.includes(name) ? prefix + name : name));
  const written = book.channels.find((it) => it.service === service);
  const line: ChannelLine = written ?? { service, variables, api: null };

  const values: Record<string, string> = {};
  for (const [at, name] of line.variables.entries()) {
    const check = (answer: string): string | undefined =>
      /^[^\s']+$/.test(answer.trim()) ? undefined : 'Paste the whole of it, with no spaces or quotes.';
    values[name] = (
      await dialogue.ask({ message: setUp.questions[at] ?? name, isSecret: true, check })
    ).trim();
  }

  const bot = await tryChannel(config, line, values).catch(refuse);
  saveInProject(config.projectDir, values);

  await addLine(config, book.path, line);
  dialogue.tell(`${book.name} is ${bot}, as ${book.path} and .env now say. ${NEXT}`);
}

async function booksOf({
  projectDir,
  publicUrl,
}: Config): Promise<(Definition & { path: string; source: string })[]> {
  const { entries } = await loadLibrary({ projectDir, publicUrl });
  return entries.flatMap(({ definition, path, source }) =>
    definition && source ? { ...definition, path, source } : [],
  );
}

/** Reads the book anew, since it may have been edited while the questions waited. */
async function addLine(config: Config, path: string, { service, variables }: ChannelLine): Promise<void> {
  const book = (await booksOf(config)).find((it) => it.path === path);
  const written = book?.channels.find((it) => it.service === service);
  if (isDeepStrictEqual(written?.variables, variables)) return;

  const text = exampleOf(service, variables);
  const edited = book && !written ? withLine(book.source, text) : undefined;
  if (!edited) refuse(`The values are saved. To use them, write "${text}" in ${path}.`);
  replaceFile(throughLinks(join(config.projectDir, path)), edited);
}

/** The same steps, for a person who is not at a terminal. */
export async function describeChannel(service: ServiceName): Promise<string> {
  const { setUp } = await channelOf(service);
  return [
    setUp.steps('Assistant'),
    `Put ${CHANNEL_VARIABLES[service].join(' and ')} in .env, and this line in the agent's book:`,
    `  ${exampleOf(service)}`,
    NEXT,
    `In a terminal, "retinue connect ${service}" does these steps with you.`,
  ].join('\n\n');
}

function refuse(cause: unknown): never {
  throw new Fault('unavailable', 'channel_not_connected', messageOf(cause));
}
