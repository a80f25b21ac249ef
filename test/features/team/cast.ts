import { expect } from 'vitest';
import type { Api } from '../../support/api.ts';
import { typed } from '../../support/cue.ts';
import { callTool, type ModelRequest, type Script } from '../../support/model.ts';

/** A book for each name, with the given lines. Its goal lets the mock model tell who is asking. */
export function books(lines: Record<string, string>) {
  return Object.fromEntries(
    Object.entries(lines).map(([name, rest]) => [
      `agents/${name.toLowerCase()}.book`,
      `${name}\n\nGOAL Play <${name}>.\n${rest}\n`,
    ]),
  );
}

export const PAIR = books({ Boss: 'TEAM Ask {Lawyer} about contracts.', Lawyer: 'RULE Cite the clause.' });

export const nameIn = ({ system }: ModelRequest) => /Play <(.*)>/.exec(system)?.[1] ?? '';

/** A script in which each agent has its own part. */
export const cast =
  (parts: Record<string, Script>): Script =>
  (request) =>
    parts[nameIn(request)]?.(request) ?? `${nameIn(request)} has no part.`;

export const consult = (name: string, message = 'What do you say?') =>
  callTool(`team_chat_${name.toLowerCase()}`, { message });

/** Asks the teammates all at once, and replies with what came back. */
export const relay =
  (...names: string[]): Script =>
  ({ toolResults }) =>
    toolResults.length > 0 ? toolResults.join('|') : { tools: names.flatMap((name) => consult(name).tools) };

export const stall = () => new Promise<never>(() => {});

/** A part that waits to be given its line. */
export function cue() {
  let give = (_: string) => {};
  const line = new Promise<string>((resolve) => {
    give = resolve;
  });
  return { part: () => line, give };
}

export const start = async (api: Api, agent = 'boss') => {
  const chat = await api.newChat(agent);
  return { chat, turn: await api.send(chat, 'Go') };
};

export const ask = async (api: Api, agent = 'boss') => api.ask(await api.newChat(agent), 'Go');

export const chatsOf = async (api: Api, agent: string) => (await api.get(`agents/${agent}/chats`)).items;

/** The turns of all of an agent's chats. */
export async function turnsOf(api: Api, agent: string) {
  const turns = [];
  for (const chat of await chatsOf(api, agent)) {
    for (const { role, turnId } of await api.messages(chat.id)) {
      if (role === 'user') turns.push(await api.turn(turnId));
    }
  }
  return turns;
}

export const hand = (teammate: string, message = 'Do it') => callTool('team_delegate', { teammate, message });

export const question = (text: string, choices?: string[]) =>
  callTool('ask_person', { question: text, choices });

/** Makes these calls at once and replies with what they gave. Of a sequel's message, it says what it was told. */
export const leaving =
  (...calls: ReturnType<typeof callTool>[]): Script =>
  (request) => {
    if (/^You (asked|handed)/.test(typed(request))) return `Told: ${typed(request)}`;
    return request.toolResults.join('|') || { tools: calls.flatMap(({ tools }) => tools) };
  };

/** Waits until no turn is open. */
export const idle = (api: Api) =>
  expect.poll(async () => (await api.get('turns?state=open')).items).toEqual([]);

/** Waits until there are that many, and returns them. */
export async function openQuestions(api: Api, count = 1) {
  await expect.poll(async () => (await api.get('questions')).items).toHaveLength(count);
  return (await api.get('questions')).items;
}
