import * as z from 'zod';
import { accessRevoked, issueCredential } from '../../core/people/credentials.ts';
import { knownUser, plainName } from '../../core/people/roster.ts';
import type { User } from '../../core/people/users.ts';
import { isoTime } from '../../base/clock.ts';
import { Fault } from '../../base/errors.ts';
import { storable } from '../../base/text.ts';
import { cancelTurnsOfKey } from '../../core/turns/on-behalf.ts';
import type { HttpDeps } from '../../core/core.ts';
import { mapPage, PageOf, Paging, pageOfAll } from '../../http/paging.ts';
import { type Route, route } from '../../http/route.ts';

const MAX_KEYS = 100;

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
function keysOf({ id, role }: User): { kind: 'key'; userId: string | undefined } {
  return { kind: 'key', userId: role === 'admin' ? undefined : id };
}

export function keyRoutes({ db }: HttpDeps): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/keys',
      summary: "List your API keys or, for an admin, everyone's",
      access: 'member',
      query: Paging,
      answer: PageOf(KeyView),
      async handle({ user, query }) {
        const keys = await db.sql
          .selectFrom('credentials')
          .innerJoin('users', 'users.id', 'userId')
          .select(['credentials.id', 'label', 'users.name', 'credentials.createdAt'])
          .where((eb) => eb.and(keysOf(user)))
          .orderBy('credentials.createdAt')
          .orderBy('credentials.id')
          .execute();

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
          const { id: userId, name } = await knownUser(tx, owner);
          const held = tx.sql.selectFrom('credentials').select('id').where('kind', '=', 'key');
          if ((await held.where('userId', '=', userId).execute()).length >= MAX_KEYS) {
            const message = `"${name}" has reached the limit of ${MAX_KEYS} keys. Revoke one first.`;
            throw new Fault('too-many', 'too_many_keys', message);
          }

          const label = storable(body.label);
          const { id, secret } = await issueCredential(tx, { kind: 'key', userId, label });
          return { id, label, user: name, createdAt: isoTime(tx.now), key: secret };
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
          const revoked = await tx.sql
            .selectFrom('credentials')
            .where((eb) => eb.and({ ...keysOf(user), id: storable(params.id) }))
            .select('id')
            .executeTakeFirst();
          if (!revoked) {
            throw new Fault(
              'not-found',
              'unknown_key',
              'There is no such key. List them with "retinue keys".',
            );
          }

          await cancelTurnsOfKey(tx, revoked.id);
          await tx.sql.deleteFrom('credentials').where('id', '=', revoked.id).execute();
          tx.publish(accessRevoked, undefined);
        }),
    }),
  ];
}
