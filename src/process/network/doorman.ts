import type { Server } from 'node:net';
import { bareHost } from '../../base/address.ts';
import type { Launch } from '../child.ts';
import { DOOR_PORT, type Door, hostsThrough } from './door.ts';
import { Doorway } from './doorway.ts';
import { loopbackPorts } from './hosts.ts';
import type { WayIn } from './way-in.ts';

/**
 * Runs inside, before the program. It listens on the sandbox's own loopback, hands the listeners to the server, and
 * is gone when the server hangs up. From then on the server accepts connections that are made inside.
 */
const DOORMAN = `
process.on('disconnect', () => process.exit());
const hand = ([host, port], index) => new Promise((next) => {
  const listener = require('net').createServer().on('error', next);
  listener.listen({ host, port }, () => process.send(index, listener, next));
});
Promise.all(JSON.parse(process.argv[1]).map(hand)).then(() => process.send('done'));`;

/** Stays inside beside a server, and joins each connection of the way in to that server's port. */
const RELAY = `
const { connect, createServer } = require('net');
const { pipeline } = require('stream');
createServer({ allowHalfOpen: true }, (outer) => {
  const inner = connect({ host: '127.0.0.1', port: process.argv[1], allowHalfOpen: true, noDelay: true });
  pipeline(outer, inner, () => {});
  pipeline(inner, outer, () => {});
}).listen({ fd: 4 });`;

/** The channel is closed before the program starts, so nothing of an agent's ever speaks on it. */
const SCRIPT = `
NODE_OPTIONS= "$1" -e "$2" "$3" </dev/null || exit 125
unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE
exec 3>&-
if [ -n "$5" ]; then NODE_OPTIONS= "$1" -e "$4" "$5" </dev/null >/dev/null & fi
shift 5
exec "$@" 4>&-`;

/** What to run inside a sandbox so that its program starts with the door open. */
export function behindDoor(
  { command, args }: Launch,
  door: Door,
  wayIn?: WayIn,
): Pick<Launch, 'command' | 'args' | 'channel'> {
  const named = loopbackPorts(hostsThrough(door)).filter(({ port }) => port !== DOOR_PORT);
  const addresses = [{ host: 'localhost', port: DOOR_PORT }, ...named].map(({ host, port }) => [
    host === 'localhost' ? '127.0.0.1' : bareHost(host),
    port,
  ]);
  const helpers = [DOORMAN, JSON.stringify(addresses), ...(wayIn ? [RELAY, String(wayIn.port)] : ['', ''])];

  return {
    command: '/bin/sh',
    args: ['-c', SCRIPT, 'retinue-door', process.execPath, ...helpers, command, ...args],
    channel: {
      descriptor: wayIn?.descriptor,
      attach(child) {
        const doorway = new Doorway(door);
        wayIn?.handedOver();

        child.once('exit', () => doorway.close());
        child.on('message', (index, listener) => {
          if (typeof index !== 'number') child.disconnect();
          else doorway.accept(listener as Server, named[index - 1]);
        });
      },
    },
  };
}
