import { expect, onTestFinished, test } from 'vitest';
import { MINUTE_MS } from '../../../src/base/clock.ts';
import { createChat } from '../../../src/core/chats/chats.ts';
import { Claimer, type Deferral } from '../../../src/core/turns/claim.ts';
import { endTurn } from '../../../src/core/turns/end.ts';
import { enqueue } from '../../../src/core/turns/enqueue.ts';
import { fence, StaleAttempt } from '../../../src/core/turns/fence.ts';
import { reclaim } from '../../../src/core/turns/release.ts';
import type { Source, Turn } from '../../../src/core/turns/turn.ts';
import type { Tx } from '../../../src/db/database.ts';
import { Lease } from '../../../src/db/lease.ts';
import { openDatabase } from '../../../src/db/open.ts';
import { ManualClock } from '../../support/clock.ts';
import { describeOnBoth } from '../../support/databases.ts';
import { silentLogger } from '../../support/log.ts';

describeOnBoth('Claiming', (newDatabase) => {
  async function queue(
    canRun = (_agentId: string) => true,
    admit = async (_tx: Tx): Promise<Deferral | undefined> => undefined,
  ) {
    const clock = new ManualClock();
    const db = await openDatabase(await newDatabase(), { clock, log: silentLogger });
    onTestFinished(() => db.close());

    const agents = [...'abc'].map(
      (id) => ({ id, slug: id, path: id, version: 1, isArchived: 0, isPaused: 0, createdAt: 0 }) as const,
    );
    await db.write((tx) => tx.sql.insertInto('agents').values(agents).execute());

    const newClaimer = (node: string) => new Claimer({ node, lease: new Lease(30_000), canRun, admit });
    const claimer = newClaimer('one');
    const newChat = (agentId: string) =>
      db.write((tx) => createChat(tx, { agentId, kind: 'user', ownerId: null }));
    const finish = (turn: Turn) =>
      db.write(async (tx) =>
        endTurn(tx, await fence(tx, turn), {
          state: 'answered',
          reply: '',
          notices: [],
          isQuiet: false,
          caveat: null,
        }),
      );

    return {
      db,
      clock,
      newChat,
      newClaimer,
      finish,
      claim: (slots = 1) => db.write((tx) => claimer.claim(tx, { slots })),
      async add(agentId: string, source: Source = 'person') {
        const chat = await newChat(agentId);
        return db.write((tx) => enqueue(tx, { chat, source, text: 'hello' }));
      },
    };
  }

  test('agents take turns, however long one queue is', async () => {
    const { add, claim } = await queue();
    for (const agent of 'aaaabbc') await add(agent);

    expect((await claim(10)).map(({ agentId }) => agentId).join('')).toBe('abcabaa');
  });

  test('people go first, but unattended work that has waited gets every fifth slot', async () => {
    const { add, claim, clock } = await queue();
    await add('a', 'wake-up');
    for (let count = 0; count < 15; count++) await add('b');
    const lanes = async (slots: number) => (await claim(slots)).map(({ lane }) => lane[0]).join('');

    expect(await lanes(8)).toBe('pppppppp');
    clock.advance(MINUTE_MS);
    expect(await lanes(8)).toBe('uppppppp');
  });

  test('an agent that cannot run here is passed over', async () => {
    const { add, claim } = await queue((agentId) => agentId !== 'b');
    for (const agent of 'bbbca') await add(agent);

    expect((await claim(10)).map(({ agentId }) => agentId)).toEqual(['a', 'c']);
  });

  test('a deferred turn lets a person pass it', async () => {
    const { db, claim, newChat } = await queue(undefined, async (tx) => ({
      kind: 'budget',
      message: 'Spent',
      until: tx.now + MINUTE_MS,
    }));
    const chat = await newChat('a');
    for (const source of ['wake-up', 'person'] as const) {
      await db.write((tx) => enqueue(tx, { chat, source, text: source }));
    }

    expect(await claim(5)).toMatchObject([{ source: 'person' }]);
  });

  test('an attempt that was taken over can write nothing', async () => {
    const { db, add, claim, finish } = await queue();
    await add('a');
    const [first] = await claim();
    await db.write((tx) => reclaim(tx, first, 3));
    const [second] = await claim();

    await expect(finish(first)).rejects.toThrow(StaleAttempt);
    expect(await finish(second)).toMatchObject({ state: 'answered', attempts: 2, fence: 2 });
    await expect(finish(second)).rejects.toThrow(StaleAttempt);
  });

  test('competing nodes run each turn once, and each chat in order', async () => {
    const { db, newChat, newClaimer, finish } = await queue();
    const chats = await Promise.all([...'aabc'].map(newChat));
    const sent = await Promise.all(
      Array.from({ length: 40 }, (_, index) =>
        db.write((tx) => enqueue(tx, { chat: chats[index % 4], source: 'person', text: 'hello' })),
      ),
    );

    const ran: Turn[] = [];
    await Promise.all(
      ['one', 'two', 'three'].map(newClaimer).map(async (claimer) => {
        while (ran.length < sent.length) {
          const claimed = await db.write((tx) => claimer.claim(tx, { slots: 2 }));
          ran.push(...claimed);
          await Promise.all(claimed.map(finish));
        }
      }),
    );

    for (const chat of chats) {
      const positions = (turns: Turn[]) =>
        turns.filter(({ chatId }) => chatId === chat.id).map(({ position }) => position);
      expect(positions(ran)).toEqual(positions(sent).sort((a, b) => a - b));
    }
  });

  test('a chat takes a thousand unanswered messages, and refuses the next', async () => {
    const { db, newChat } = await queue();
    const chat = await newChat('a');
    const submission = { chat, source: 'person', text: 'hello' } as const;
    await db.write(async (tx) => {
      const first = await enqueue(tx, submission);
      const copies = Array.from({ length: 998 }, (_, index) => ({
        ...first,
        id: `copy-${index}`,
        readyAt: null,
      }));
      for (let start = 0; start < copies.length; start += 500) {
        await tx.sql
          .insertInto('turns')
          .values(copies.slice(start, start + 500))
          .execute();
      }
      await enqueue(tx, submission);
    });

    await expect(db.write((tx) => enqueue(tx, submission))).rejects.toMatchObject({ code: 'chat_full' });
  });
});
