import * as z from 'zod';
import { isoTime } from '../../base/clock.ts';
import type { Core } from '../../core/core.ts';
import { maySeeChat } from '../../core/people/access.ts';
import { revoke } from '../../core/people/keys.ts';
import { hashPassword, storePassword } from '../../core/people/passwords.ts';
import {
  addUser,
  allUsers,
  changeRole,
  knownUser,
  removeUser,
  type UserRow,
} from '../../core/people/roster.ts';
import { moveAttachmentsHome } from '../../core/people/space.ts';
import { cancelTurnsOfUser } from '../../core/turns/on-behalf.ts';
import { mapPage, PageOf, Paging, pageOfAll } from '../../db/paging.ts';
import { secretOf } from '../../http/guard.ts';
import { type Route, route } from '../../http/route.ts';

export const NewPassword = z
  .string()
  .min(8, 'Use at least 8 characters')
  .max(1024, 'Use at most 1,024 characters');

const Role = z.enum(['admin', 'member']);

export const UserView = z
  .object({
    id: z.string(),
    name: z.string(),
    role: z.string().describe('admin or member'),
    timeZone: z.string().nullable(),
    hasPassword: z.boolean().describe('Without one, they sign in by a link'),
    createdAt: z.iso.datetime(),
  })
  .meta({ id: 'User' });
export type UserView = z.infer<typeof UserView>;

export function viewOfUser({ id, name, role, timeZone, passwordHash, createdAt }: UserRow): UserView {
  return { id, name, role, timeZone, hasPassword: passwordHash !== null, createdAt: isoTime(createdAt) };
}

export function userRoutes(deps: Core): Route[] {
  const { db } = deps;

  return [
    route({
      method: 'GET',
      path: '/api/v1/users',
      summary: 'List the users',
      access: 'admin',
      query: Paging,
      answer: PageOf(UserView),
      handle: async ({ query }) => mapPage(pageOfAll(await allUsers(db), query), viewOfUser),
    }),

    route({
      method: 'POST',
      path: '/api/v1/users',
      summary: 'Add a user',
      access: 'admin',
      body: z.strictObject({
        name: z.string().max(1024),
        role: Role.default('member'),
        password: NewPassword.optional(),
      }),
      answer: UserView,
      status: 201,
      async handle({ body: { name, role, password } }) {
        const passwordHash = password ? await hashPassword(password) : null;
        return viewOfUser(await db.write((tx) => addUser(tx, { name, role, passwordHash })));
      },
    }),

    route({
      method: 'PATCH',
      path: '/api/v1/users/:user',
      summary: "Change a user's role or password, by id or name. A new password ends their sessions",
      access: 'admin',
      body: z.strictObject({ role: Role.optional(), password: NewPassword.optional() }),
      answer: UserView,
      async handle({ params, body: { role, password }, c }) {
        const passwordHash = password && (await hashPassword(password));

        const changed = await db.write(async (tx) => {
          const user = await knownUser(tx, params.user);
          if (role) await changeRole(tx, user, role);
          if (role === 'member' && user.role === 'admin') {
            await cancelTurnsOfUser(tx, user.id, (chat) => maySeeChat(deps, { ...user, role }, chat));
          }
          if (passwordHash) await storePassword(tx, user.id, passwordHash, secretOf(c));
          return viewOfUser(await knownUser(tx, user.id));
        });
        if (role) await moveAttachmentsHome(deps);
        return changed;
      },
    }),

    route({
      method: 'DELETE',
      path: '/api/v1/users/:user',
      summary: 'Remove a user, with their keys, sessions and unanswered turns. Their chats stay, for admins',
      access: 'admin',
      handle: ({ params }) =>
        db.write(async (tx) => {
          // Whatever changes users takes this lock before any row's.
          await tx.lock('users');
          const user = await knownUser(tx, params.user);
          await cancelTurnsOfUser(tx, user.id);
          await removeUser(tx, user);
        }),
    }),

    route({
      method: 'DELETE',
      path: '/api/v1/users/:user/sessions',
      summary: 'Sign a user out everywhere, and void their sign-in links',
      access: 'admin',
      handle: ({ params }) =>
        db.write(async (tx) => {
          const { id } = await knownUser(tx, params.user);
          for (const kind of ['session', 'link'] as const) await revoke(tx, { userId: id, kind });
        }),
    }),
  ];
}
