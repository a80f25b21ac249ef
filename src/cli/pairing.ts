import type { Command } from 'commander';
import type { ConnectionView, PairingCode, PairingView } from '../api.ts';
import { withServer } from './client.ts';
import { addCommand, type ProjectOptions } from './command.ts';
import { dirOf } from './subcommand.ts';
import { complain, say, sayJson, sayTable } from './terminal.ts';

export function addPairing(program: Command): void {
  addCommand(
    program,
    'pair [user]',
    'print a code that pairs an account on a channel, once, within an hour',
    ['retinue pair', 'retinue pair dana'],
  ).action((user: string | undefined, { dir }: ProjectOptions) =>
    withServer(dir, async (client) => {
      const whose = user === undefined ? 'me' : `users/${encodeURIComponent(user)}`;
      const made = await client.post<PairingCode>(`/api/v1/${whose}/pairing-codes`);
      const channels = await client.list<ConnectionView>('/api/v1/channels');

      say(made.code);
      complain(`Whoever sends this code to a bot within an hour becomes ${made.user} there.`, 'dim');
      for (const { agent, title, bot, pairingUrl } of channels) {
        if (bot) complain(`${agent} on ${title}: ${pairingUrl ? pairingUrl + made.code : bot}`, 'dim');
      }
      if (channels.length === 0)
        complain('No book has a CHANNEL yet. Run "retinue connect" with telegram, slack or email.', 'yellow');
    }),
  );

  const pairings = addCommand(program, 'pairings', 'list the paired accounts, or revoke one', [
    'retinue pairings',
    'retinue pairings revoke ID',
  ])
    .option('--json', 'print JSON')
    .action(async ({ dir, json }: ProjectOptions & { json?: boolean }) => {
      const all = await withServer(dir, (client) => client.list<PairingView>('/api/v1/pairings'));
      if (json) return sayJson(all);
      if (all.length === 0) return say('Nobody is paired. Make a code with "retinue pair".');

      const rows = all.map((it) => [it.id, it.user, it.title, it.account, it.createdAt.slice(0, 10)]);
      sayTable(['ID', 'USER', 'SERVICE', 'ACCOUNT', 'PAIRED'], rows);
    });

  addCommand(pairings, 'revoke <id>', 'revoke a pairing at once', ['retinue pairings revoke ID']).action(
    async (id: string, _options, command: Command) => {
      await withServer(dirOf(command), (client) =>
        client.call('DELETE', `/api/v1/pairings/${encodeURIComponent(id)}`),
      );
      say('Revoked.');
    },
  );
}
