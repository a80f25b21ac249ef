import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { codeOf } from '../../base/errors.ts';
import { readProcessTable } from '../process-table.ts';

export const LOOPBACK = '127.0.0.1';

const LISTENING = '0A';
/** 127.0.0.1, the wildcards and their IPv6 forms, as /proc/net prints them. */
const REACHED_BY_LOOPBACK = /^(0{16}FFFF0000)?(0100007F|0+)$/;

/** The port asked for if it is free, and otherwise another. Someone else may still take it first. */
export async function freePort(preferred = 0): Promise<number> {
  if (preferred !== 0 && (await isListening(preferred))) return freePort();

  const server = createServer();
  try {
    await once(server.listen(preferred, LOOPBACK), 'listening');
  } catch (error) {
    if (preferred !== 0 && ['EADDRINUSE', 'EACCES'].includes(codeOf(error) ?? '')) return freePort();
    throw error;
  }

  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export async function isListening(port: number): Promise<boolean> {
  const socket = connect({ port, host: LOOPBACK, signal: AbortSignal.timeout(5000) });
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/** Whether the port is known to be held by a process that does not descend from `leader`. */
export function isStrangers(port: number, leader: number): boolean {
  try {
    if (process.platform === 'win32') return false;
    return process.platform === 'linux' ? isStrangersByProc(port, leader) : isStrangersByLsof(port, leader);
  } catch {
    return false; // The system will not say. A server that lost its port still tells by exiting.
  }
}

function isStrangersByProc(port: number, leader: number): boolean {
  const sockets = ['tcp', 'tcp6']
    .flatMap((table) => unlessGone(() => readFileSync(`/proc/net/${table}`, 'latin1').split('\n')))
    .flatMap((line) => {
      const [, local = '', , state, , , , , , inode] = line.trim().split(/\s+/);
      const [address = '', hexPort = ''] = local.split(':');
      const isIt = state === LISTENING && Number.parseInt(hexPort, 16) === port;
      return isIt && REACHED_BY_LOOPBACK.test(address) ? `socket:[${inode}]` : [];
    });

  const holdsIt = (pid: number): boolean =>
    unlessGone(() => readdirSync(`/proc/${pid}/fd`))
      .flatMap((descriptor) => unlessGone(() => [readlinkSync(`/proc/${pid}/fd/${descriptor}`)]))
      .some((target) => sockets.includes(target));
  return sockets.length > 0 && !familyOf(leader).some(holdsIt);
}

function isStrangersByLsof(port: number, leader: number): boolean {
  const { stdout } = spawnSync('/usr/sbin/lsof', ['-nPt', `-iTCP:${port}`, '-sTCP:LISTEN'], {
    encoding: 'latin1',
  });
  const holders = stdout.split('\n').filter(Boolean).map(Number);
  return holders.length > 0 && !familyOf(leader).some((pid) => holders.includes(pid));
}

function familyOf(leader: number): number[] {
  const table = readProcessTable();
  const family = new Set([leader]);

  // A set's iterator also visits what is added meanwhile.
  for (const member of family) {
    for (const { pid, parentPid, groupId } of table) {
      if (parentPid === member || groupId === member) family.add(pid);
    }
  }
  return [...family];
}

function unlessGone(read: () => string[]): string[] {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ESRCH') return [];
    throw error;
  }
}
