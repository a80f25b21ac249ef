import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { storable } from '../../base/text.ts';
import type { Core } from '../../core/core.ts';
import type { Key } from '../../core/people/keys.ts';
import { issueKey, keysOf, revoke } from '../../core/people/keys.ts';
import { knownUser, plainName } from '../../core/people/roster.ts';
import type { User } from '../../core/people/users.ts';
import { cancelTurnsOfKey } from '../../core/turns/on-behalf.ts';
import { mapPage, PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import type { Reader } from '../../db/tables.ts';
import { type Route, route } from '../../http/route.ts';

const KeyView = z
  .object({
    id: z.string(),
    label: z.string(),
    user: z.string().describe('The name of the user for whom it acts'),
    createdAt: z.iso.datetime(),
  })
  .meta({ id: 'Key' });
export type KeyView = z.infer<typeof KeyView>;

const NewKey = KeyView.extend({ key: z.string().describe('Shown this once') });
export type NewKey = z.infer<typeof NewKey>;

/** An admin manages everyone's keys, and a member their own. */
function keysInSight(reader: Reader, { id, role }: User): Promise<Key[]> {
  return keysOf(reader, role === 'admin' ? undefined : id);
}

export function keyRoutes({ db }: Core): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/keys',
      summary: "List your API keys or, for an admin, everyone's",
      access: 'member',
      query: Paging,
      answer: PageOf(KeyView),
      async handle({ user, query }) {
        const keys = await keysInSight(db, user);

        return mapPage(pageOfAll(keys, query), ({ id, label, name, createdAt }) => ({
          id,
          label: label ?? '',
          user: name,
          createdAt: isoTime(createdAt),
        }));
      },
    }),

    route({
      method: 'POST',
      path: '/api/v1/keys',
      summary: 'Make an API key, which may do whatever its user may',
      access: 'member',
      body: z.strictObject({
        label: z.string().trim().min(1).max(100).describe('What it is for'),
        user: z.string().optional().describe('For admins: whose it is. By default, the caller'),
      }),
      answer: NewKey,
      status: 201,
      async handle({ user, body }) {
        const owner = body.user ?? user.id;
        if (user.role !== 'admin' && owner !== user.id && plainName(owner) !== user.name) {
          throw new Fault(
            'forbidden',
            'admin_only',
            'Only an admin may make a key for someone else. Ask one.',
          );
        }

        return db.write(async (tx) => {
          const holder = await knownUser(tx, owner);

          const label = storable(body.label);
          const { id, secret } = await issueKey(tx, holder, label);
          return { id, label, user: holder.name, createdAt: isoTime(tx.now), key: secret };
        });
      },
    }),

    route({
      method: 'DELETE',
      path: '/api/v1/keys/:id',
      summary: 'Revoke an API key, which also ends its requests and cancels their turns',
      access: 'member',
      handle: ({ user, params }) =>
        db.write(async (tx) => {
          const revoked = (await keysInSight(tx, user)).find(({ id }) => id === params.id);
          if (!revoked) {
            throw new Fault(
              'not-found',
              'unknown_key',
              'There is no such key. List them with "retinue keys".',
            );
          }

          await cancelTurnsOfKey(tx, revoked.id);
          await revoke(tx, { id: revoked.id });
        }),
    }),
  ];
}
