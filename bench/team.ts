import { packagePath } from '../src/base/package.ts';
import type { Bench } from './support/bench.ts';
import { elapsedMs, median, repeat } from './support/measure.ts';

const BOOKS = {
  'agents/boss.book': 'Boss\n\nGOAL Decide.\nTEAM Ask {Lawyer} about contracts.\n',
  'agents/lawyer.book': 'Lawyer\n\nGOAL Advise.\n',
};

/** With a model that takes no time, so that all that is measured is the server's own. */
export default async function (bench: Bench): Promise<void> {
  const model = await bench.launch([packagePath('bench/programs/model.mjs'), '0', 'tools']);
  const { client } = await bench.retinue(bench.folder(BOOKS), `${model.url}/v1`);

  // In a new chat, as a teammate's turn is.
  const turnMs = async (slug: string, text: string): Promise<number> => {
    const send = await client.chat(slug);
    return elapsedMs(() => send(text));
  };
  const round = async (): Promise<Record<'ordinary' | 'withTeam' | 'withTool' | 'consulting', number>> => ({
    ordinary: await turnMs('lawyer', 'Hello'),
    withTeam: await turnMs('boss', 'Hello'),
    withTool: await turnMs('boss', 'call list_files'),
    consulting: await turnMs('boss', 'call team_chat_lawyer'),
  });

  const warmUps = bench.isQuick ? 10 : 100;
  const rounds = (await repeat(4 * warmUps, round)).slice(warmUps);
  const typical = (kind: keyof (typeof rounds)[number]): number => median(rounds.map((times) => times[kind]));

  const { items } = await client.call<{ items: { kind: string }[] }>(
    'GET',
    '/api/v1/agents/lawyer/chats?limit=1000',
  );
  if (items.filter(({ kind }) => kind === 'team').length !== 4 * warmUps) {
    throw new Error('Some consultations were refused, so the figures would mean nothing.');
  }

  // Any tool call costs the caller a second request to its model, which is no part of the consultation.
  const consultationMs = typical('consulting') - typical('withTool');

  bench.report('An ordinary turn', typical('ordinary'), 'ms');
  bench.report('A turn of an agent with a teammate, which calls no tool', typical('withTeam'), 'ms');
  bench.report('The same turn, listing a folder', typical('withTool'), 'ms');
  bench.report('The same turn, consulting the teammate', typical('consulting'), 'ms');
  bench.report('A consultation: the difference of those two', consultationMs, 'ms');
  bench.report('A consultation, in ordinary turns', consultationMs / typical('ordinary'), '×', {
    atMost: 1.5,
  });
}
