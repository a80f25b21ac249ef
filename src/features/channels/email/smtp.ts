import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import type { NodemailerError } from 'nodemailer';
import SMTPConnection from 'nodemailer/lib/smtp-connection';
import { codeOf, messageOf } from '../../../base/errors.ts';
import { tunnelTo } from '../../../process/network/onward.ts';
import { ChannelError } from '../channel.ts';
import type { Server } from './account.ts';

type Send = (from: string, to: string, mail: Buffer) => Promise<void>;

/** Signs in for as long as the work takes. Nothing is tried twice here. */
export async function withSmtp(
  server: Server,
  signal: AbortSignal,
  work: (send: Send) => Promise<void>,
): Promise<void> {
  const tls = await server.tlsOptions();
  const socket = await socketTo(server, signal).catch((error) => {
    throw server.unreachable(codeOf(error) ?? messageOf(error));
  });
  const smtp = new SMTPConnection({
    connection: socket,
    host: server.host,
    port: server.port,
    secure: server.security === 'tls',
    requireTLS: server.security === 'starttls',
    ignoreTLS: server.security === 'none',
    tls,
  });

  /** The library reports a refusal to the step's callback, and a broken connection as an event. */
  const step = (begin: (done: (error?: Error | null) => void) => void, explain: Explain): Promise<void> =>
    new Promise((resolve, reject) => {
      const done = (error?: Error | null): void => {
        signal.removeEventListener('abort', giveUp);
        if (error) reject(explain(server, error));
        else resolve();
      };
      const giveUp = (): void => done(new Error('it did not answer in time'));

      smtp.on('error', done);
      signal.addEventListener('abort', giveUp);
      if (signal.aborted) giveUp();
      else begin(done);
    });

  try {
    await step((done) => smtp.connect(done), beforeSending);
    if (server.login) await step((done) => smtp.login(server.login, done), beforeSending);
    await work((from, to, mail) => step((done) => smtp.send({ from, to: [to] }, mail, done), whileSending));
    smtp.quit();
  } finally {
    smtp.close();
    socket.destroy();
  }
}

type Explain = (server: Server, error: NodemailerError) => ChannelError;

const beforeSending: Explain = (server, { code, response, message }) =>
  code === 'EAUTH' ? server.loginRefused(response ?? message) : server.unreachable(message);

const whileSending: Explain = (server, { code, response, responseCode, message }) => {
  const words = server.quote(response ?? message);
  if (responseCode === undefined && code !== 'EMESSAGE') {
    return new ChannelError('unsure', `${server.host} did not say whether it took the mail (${words}).`);
  }
  // 530 asks for a login, which can still be put right.
  const mayPass = responseCode !== undefined && (responseCode < 500 || responseCode === 530);
  return new ChannelError(mayPass ? 'refused' : 'final', `${server.host} refused the mail (${words}).`);
};

async function socketTo(server: Server, signal: AbortSignal): Promise<Socket> {
  const proxy = server.proxy();
  if (proxy) return (await tunnelTo(server.origin, { type: 'proxied', proxy }, signal)) as Socket;

  const socket = connect({ host: server.host, port: server.port, noDelay: true });
  await once(socket, 'connect', { signal }).catch((error) => {
    socket.destroy();
    throw error;
  });
  return socket;
}
