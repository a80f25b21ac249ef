import { Argument, type Command } from 'commander';
import type { KeyView, NewKey, UserView } from '../api.ts';
import { printable } from '../base/text.ts';
import { withServer } from './client.ts';
import { addCommand, type ProjectOptions } from './command.ts';
import { readSecret } from './secret.ts';
import { dirOf } from './subcommand.ts';
import { complain, say, sayJson, sayTable } from './terminal.ts';

type ListOptions = ProjectOptions & { json?: boolean };

const WHOSE_THINGS =
  "Each member has their own chats, memory and workspace, which admins can read. Admins share an agent's own.";

export function addPeople(program: Command): void {
  addUsers(program);
  addKeys(program);
}

function call<Answer>(command: Command, method: string, path: string[], body?: object): Promise<Answer> {
  const url = `/api/v1/${path.map(encodeURIComponent).join('/')}`;
  return withServer(dirOf(command), (client) => client.call<Answer>(method, url, body));
}

function addUsers(program: Command): void {
  const users = addCommand(program, 'users', 'list the users, or add, change or remove one', [
    'retinue users',
    'retinue users add dana',
  ])
    .option('--json', 'print JSON')
    .action(async ({ dir, json }: ListOptions) => {
      const all = await withServer(dir, (client) => client.list<UserView>('/api/v1/users'));
      if (json) return sayJson(all);

      const rows = all.map(({ name, role, hasPassword }) => [name, role, hasPassword ? 'password' : 'link']);
      sayTable(['NAME', 'ROLE', 'SIGNS IN BY'], rows);
    });

  addCommand(users, 'add <name>', 'add a member, who signs in by a link until they have a password', [
    'retinue users add dana',
    'retinue users add dana --admin --password',
  ])
    .option('--admin', 'make them an admin, who can run code on this machine')
    .option('--password', 'ask for a password, or read it from standard input')
    .action(async (name: string, options: { admin?: boolean; password?: boolean }, command: Command) => {
      const password = options.password ? await readSecret('password', printable(name)) : undefined;
      const role = options.admin ? 'admin' : 'member';
      const user = await call<UserView>(command, 'POST', ['users'], { name, role, password });

      say(`Added the ${role} ${user.name}.`);
      if (!password) say(`For their sign-in link, run: retinue link "${user.name}"`);
      say(WHOSE_THINGS, 'yellow');
    });

  addCommand(users, 'password <name>', 'set a password, and end their sessions', [
    'retinue users password dana',
    'retinue users password dana < password.txt',
  ]).action(async (name: string, _options, command: Command) => {
    const password = await readSecret('password', printable(name));
    const user = await call<UserView>(command, 'PATCH', ['users', name], { password });
    say(`Set the password of ${user.name}.`);
  });

  addCommand(users, 'role <name>', 'make someone an admin or a member', ['retinue users role dana admin'])
    .addArgument(new Argument('<role>').choices(['admin', 'member']))
    .action(async (name: string, role: string, _options, command: Command) => {
      const user = await call<UserView>(command, 'PATCH', ['users', name], { role });
      say(`The role of ${user.name} is now ${user.role}.`);
    });

  addCommand(users, 'sign-out <name>', "end all of a user's sessions", [
    'retinue users sign-out dana',
  ]).action(async (name: string, _options, command: Command) => {
    await call(command, 'DELETE', ['users', name, 'sessions']);
    say(`Signed ${name} out everywhere. Their keys still work.`);
  });

  addCommand(users, 'remove <name>', 'remove a user, with their keys and sessions', [
    'retinue users remove dana',
  ]).action(async (name: string, _options, command: Command) => {
    await call(command, 'DELETE', ['users', name]);
    say(`Removed ${name}. Admins can still read their chats.`);
  });
}

function addKeys(program: Command): void {
  const keys = addCommand(program, 'keys', 'list the API keys, or make or revoke one', [
    'retinue keys',
    'retinue keys add "nightly script"',
  ])
    .option('--json', 'print JSON')
    .action(async ({ dir, json }: ListOptions) => {
      const all = await withServer(dir, (client) => client.list<KeyView>('/api/v1/keys'));
      if (json) return sayJson(all);
      if (all.length === 0) return say('There are no keys. Make one with "retinue keys add LABEL".');

      const rows = all.map(({ id, label, user, createdAt }) => [id, label, user, createdAt.slice(0, 10)]);
      sayTable(['ID', 'LABEL', 'USER', 'MADE'], rows);
    });

  addCommand(keys, 'add <label>', 'make a key, and print it this once', [
    'retinue keys add "nightly script"',
    'retinue keys add laptop --user dana',
  ])
    .option('--user <name>', 'for whom it acts (default: the first admin)')
    .action(async (label: string, { user }: { user?: string }, command: Command) => {
      const made = await call<NewKey>(command, 'POST', ['keys'], { label, user });
      say(made.key);
      complain(`This key may do whatever ${made.user} may. Keep it now: it is not shown again.`, 'dim');
    });

  addCommand(keys, 'revoke <id>', 'revoke a key at once', ['retinue keys revoke ID']).action(
    async (id: string, _options, command: Command) => {
      await call(command, 'DELETE', ['keys', id]);
      say('Revoked.');
    },
  );
}
