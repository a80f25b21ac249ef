import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import PostalMime from 'postal-mime';
import { vi } from 'vitest';
import { findProgram } from '../../src/process/find-program.ts';
import { freePort } from './port.ts';
import { ownCertificate } from './tunnel.ts';

const PATH = `${process.env.PATH}:/usr/sbin`;
const [dovecot, mailpit] = ['dovecot', 'mailpit'].map((name) => findProgram(name, { PATH }));

export const MAIL_SERVERS = {
  isMet: !!dovecot && !!mailpit,
  remedy:
    'Dovecot or Mailpit is missing; install the "dovecot-imapd" package, and put "mailpit" on the PATH.',
};

/** That of every mailbox. */
export const PASSWORD = 'hunter2/%';

/** A real Dovecot with a mailbox for any user, and a real Mailpit that keeps all that is sent. Both offer STARTTLS. */
export async function startMailServers() {
  const dir = mkdtempSync(join(tmpdir(), 'retinue-mail-'));
  chmodSync(dir, 0o755);
  mkdirSync(join(dir, 'mail'));
  chmodSync(join(dir, 'mail'), 0o777);
  ownCertificate(dir);

  const ports = { imap: await freePort(), imaps: await freePort(), smtp: await freePort() };
  const apiPort = await freePort();
  writeFileSync(join(dir, 'dovecot.conf'), dovecotSettings(dir, ports));

  const launch = (program = '', args: string) =>
    spawn(program, args.split(' '), { cwd: dir, env: {}, stdio: 'ignore' });
  const children = [
    launch(dovecot, '-F -c dovecot.conf'),
    launch(
      mailpit,
      `-d mailpit.db -l 127.0.0.1:${apiPort} -s 127.0.0.1:${ports.smtp} --disable-version-check --smtp-disable-rdns ` +
        '--smtp-tls-cert ca.pem --smtp-tls-key key.pem --smtp-auth-accept-any --smtp-auth-allow-insecure --enable-chaos',
    ),
  ];
  await Promise.all([ports.imap, ports.smtp, apiPort].map(listening));

  const api = (path: string, init?: RequestInit) => fetch(`http://127.0.0.1:${apiPort}/api/v1/${path}`, init);
  return {
    ports,
    caFile: join(dir, 'ca.pem'),
    /** Oldest first. Mailpit shows any recipient that the headers leave out as Bcc. */
    async sentBy(address: string) {
      const { messages } = (await (await api(`search?query=from:${address}`)).json()) as {
        messages: { ID: string }[];
      };
      const read = async ({ ID }: { ID: string }) =>
        PostalMime.parse(await (await api(`message/${ID}/raw`)).arrayBuffer());
      return Promise.all(messages.toReversed().map(read));
    },
    /** Has Mailpit answer each recipient with that code, or with none accept them again. */
    async refuseWith(code?: number) {
      const Recipient = { ErrorCode: code ?? 451, Probability: code ? 100 : 0 };
      await api('chaos', { method: 'PUT', body: JSON.stringify({ Recipient }) });
    },
    async stop() {
      await Promise.all(children.map(halt));
      rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

function dovecotSettings(dir: string, ports: { imap: number; imaps: number }) {
  // Dovecot refuses to read mail, or to take logins, as root.
  const isRoot = process.getuid?.() === 0;
  const user = isRoot ? 'nobody' : userInfo().username;
  const group = execFileSync('id', ['-gn', user], { encoding: 'utf8' }).trim();

  return `
    base_dir = ${dir}/run
    state_dir = ${dir}/run
    log_path = ${dir}/dovecot.log
    protocols = imap
    listen = 127.0.0.1
    default_login_user = ${isRoot ? 'dovenull' : user}
    default_internal_user = ${user}
    default_internal_group = ${group}
    first_valid_uid = 1
    mail_location = maildir:~
    mail_fsync = never
    auth_failure_delay = 0
    ssl_cert = <${dir}/ca.pem
    ssl_key = <${dir}/key.pem
    passdb {
      driver = static
      args = password=${PASSWORD.replace('%', '%%')} nodelay=y
    }
    userdb {
      driver = static
      args = uid=${user} gid=${group} home=${dir}/mail/%u
    }
    service anvil {
      chroot =
      unix_listener anvil-auth-penalty {
        mode = 0
      }
    }
    service imap-login {
      chroot =
      inet_listener imap {
        port = ${ports.imap}
      }
      inet_listener imaps {
        port = ${ports.imaps}
      }
    }
  `;
}

function listening(port: number) {
  const knock = async () => {
    const socket = connect(port, '127.0.0.1');
    await once(socket, 'connect').finally(() => socket.destroy());
  };
  return vi.waitFor(knock, { timeout: 30_000, interval: 20 });
}

async function halt(child: ChildProcess) {
  if (child.kill()) await once(child, 'exit');
}
