import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { type Blocks, faultInMessage, RATES, SCOPES } from './slack-rules.ts';
import { MockSockets } from './slack-socket.ts';

// A workspace with one app, on loopback. It imports no test runner.

type Params = Record<string, string>;

interface Sent {
  /** The conversation's id and, in a thread, a slash and its timestamp. */
  place: string;
  ts: string;
  text: string;
  blocks: Blocks;
  file?: { name: string; content: string };
  edits: number;
}

/** `lost`: it is carried out, and the connection drops before the answer. */
type Mishap = 'lost' | { error: string } | { retryAfter: number };

export const BOT_USER = 'U0BOT';

class MockSlack {
  readonly botToken = 'xoxb-1-dummy';
  readonly appToken = 'xapp-1-A0MOCKAPP1-1-dummy';
  appId = 'A0MOCKAPP1';
  scopes = [...Object.values(SCOPES), 'channels:history'];
  readonly sockets: MockSockets;
  readonly sent: Sent[] = [];
  readonly ephemerals: string[] = [];
  /** Every call, refused or not. */
  readonly calls: { method: string; params: Params; at: number }[] = [];
  mishap: (method: string, params: Params) => Mishap | undefined = () => undefined;

  readonly #channels = new Set<string>();
  readonly #files = new Map<string, { name: string; length: number; content?: string }>();
  readonly #history: { channel: string; ts: string; thread_ts?: string }[] = [];
  #lastTs = 0;

  constructor(
    private readonly server: Server,
    readonly url: string,
    private readonly now: () => number,
  ) {
    this.sockets = new MockSockets(server);
    server.on('request', (request, response) => this.#serve(request, response));
  }

  /** A person writes, by default in private. Returns the event, which is also sent as a mention if it is one. */
  write(user: string, content: string | object, place = `D${user}`) {
    const [channel = '', thread_ts] = place.split('/');
    const fields = typeof content === 'string' ? { text: content } : content;
    const event = { type: 'message', user, channel, thread_ts, ts: this.#nextTs(), text: '', ...fields };

    this.#channels.add(channel);
    this.#history.unshift(event);
    this.emit({ ...event, channel_type: channel.startsWith('D') ? 'im' : 'channel' });
    if (channel.startsWith('C') && event.text.includes(`<@${BOT_USER}>`))
      this.emit({ ...event, type: 'app_mention' });
    return event;
  }

  emit(event: object) {
    this.sockets.push('events_api', { type: 'event_callback', team_id: 'T1', api_app_id: this.appId, event });
  }

  press(user: string, { place, ts }: Sent, value: string) {
    const actions = [{ type: 'button', action_id: value, value }];
    const where = { channel: { id: place }, message: { ts } };
    this.sockets.push('interactive', { type: 'block_actions', user: { id: user }, ...where, actions });
  }

  /** What a message says of such a file. */
  upload(name: string, content: string, mimetype = 'text/plain') {
    const id = `F${this.#files.size}`;
    this.#files.set(id, { name, content, length: content.length });
    return { id, name, mimetype, size: content.length, url_private: `${this.url}/files-pri/${id}` };
  }

  textsAt = (place: string) =>
    this.sent.filter((it) => it.place === place && !it.file).map(({ text }) => text);

  close = () => {
    for (const socket of this.sockets.open) socket.terminate();
    this.server.close().closeAllConnections();
  };

  async #serve(request: IncomingMessage, response: ServerResponse) {
    const [, area, name = ''] = request.url?.split('/') ?? [];
    const token = request.headers.authorization?.replace('Bearer ', '');
    const body = String(await buffer(request));
    const file = this.#files.get(name);

    if (area === 'api') {
      const isForm = request.headers['content-type']?.startsWith('application/x-www-form-urlencoded');
      this.#call(name, isForm ? Object.fromEntries(new URLSearchParams(body)) : {}, token, response);
    } else if (area === 'upload' && file?.length === Buffer.byteLength(body)) {
      file.content = body;
      response.end(`OK - ${file.length}`);
    } else if (area === 'files-pri' && file) {
      if (token === this.botToken && this.scopes.includes('files:read')) response.end(file.content);
      else response.writeHead(302, { location: '/signin' }).end();
    } else {
      response.writeHead(area === 'signin' ? 200 : 404, { 'content-type': 'text/html' }).end('<html>');
    }
  }

  #call(method: string, params: Params, token: string | undefined, response: ServerResponse) {
    const at = this.now();
    const recent = this.calls.filter((call) => call.method === method && call.at > at - 60_000);
    this.calls.push({ method, params, at });

    const mishap = recent.length >= (RATES[method] ?? 100) ? { retryAfter: 60 } : this.mishap(method, params);
    if (typeof mishap === 'object' && 'retryAfter' in mishap) {
      response.writeHead(429, { 'retry-after': mishap.retryAfter });
      return void response.end(JSON.stringify({ ok: false, error: 'ratelimited' }));
    }

    const answer =
      typeof mishap === 'object'
        ? mishap
        : (this.#check(method, params, token) ?? this.#carryOut(method, params));
    if (mishap === 'lost') response.destroy();
    else response.end(JSON.stringify({ ok: !('error' in answer), ...answer }));
  }

  #check(method: string, { channel = '' }: Params, token = '') {
    const needed = channel.startsWith('C') ? SCOPES[method]?.replace('im:', 'channels:') : SCOPES[method];
    if (![this.botToken, this.appToken].includes(token)) return { error: 'invalid_auth' };
    if ((token === this.appToken) !== method.startsWith('apps.')) return { error: 'not_allowed_token_type' };
    return needed && !this.scopes.includes(needed) ? { error: 'missing_scope', needed } : undefined;
  }

  #carryOut(method: string, params: Params): object {
    switch (method) {
      case 'auth.test':
        return { team: 'Team', team_id: 'T1', user: 'helper', user_id: BOT_USER, bot_id: 'B1' };
      case 'apps.connections.open':
        return { url: this.url.replace('http', 'ws') + this.sockets.ticket() };
      case 'bots.info':
        return { bot: { id: params.bot, app_id: this.appId } };
      case 'users.info':
        return { user: { id: params.user, name: 'person', real_name: `Person ${params.user}` } };
      case 'conversations.info':
        return { channel: { id: params.channel, name: 'general' } };
      case 'users.conversations':
        return { channels: [...this.#channels].filter((id) => id.startsWith('C')).map((id) => ({ id })) };
      case 'conversations.history':
      case 'conversations.replies': {
        const [all, from] = [this.#read(params), Number(params.cursor ?? 0)];
        const to = from + Number(params.limit);
        const response_metadata = { next_cursor: to < all.length ? String(to) : '' };
        return { messages: all.slice(from, to), has_more: to < all.length, response_metadata };
      }
      case 'chat.postMessage':
      case 'chat.update':
        return this.#write(params);
      case 'chat.postEphemeral':
        this.ephemerals.push(`${params.user}: ${params.text}`);
        return { message_ts: this.#nextTs() };
      case 'files.info':
        return { file: { id: params.file, url_private: `${this.url}/files-pri/${params.file}` } };
      case 'files.getUploadURLExternal': {
        const [id, length] = [`F${this.#files.size}`, Number(params.length)];
        if (!params.filename || !length) return { error: 'invalid_arguments' };
        this.#files.set(id, { name: params.filename, length });
        return { file_id: id, upload_url: `${this.url}/upload/${id}` };
      }
      case 'files.completeUploadExternal': {
        const { name = '', content } = this.#files.get(JSON.parse(params.files)[0].id) ?? {};
        if (content === undefined) return { error: 'file_not_found' };
        return this.#post(params.channel_id, params.thread_ts, {
          text: '',
          blocks: [],
          file: { name, content },
        });
      }
      default:
        return { error: 'unknown_method' };
    }
  }

  /** A conversation's messages from the newest or, with `ts`, a thread's from its first. */
  #read({ channel, ts, oldest = '0' }: Params) {
    const all = this.#history.filter((it) => it.channel === channel).map(({ channel: _, ...rest }) => rest);
    const isRecent = (it: { ts: string }) => Number(it.ts) > Number(oldest);
    const repliesTo = (parent: string) => all.filter((it) => it.thread_ts === parent);

    const parents = all
      .filter((it) => !it.thread_ts)
      .map((it) => {
        const [latest] = repliesTo(it.ts);
        return latest ? { ...it, thread_ts: it.ts, latest_reply: latest.ts } : it;
      });
    if (!ts) return parents.filter(isRecent);
    return [...parents.filter((it) => it.ts === ts), ...repliesTo(ts).filter(isRecent).reverse()];
  }

  #write({ channel, thread_ts, ts, text, blocks }: Params) {
    const error = faultInMessage(text, blocks);
    if (error) return { error };
    if (!ts) return this.#post(channel, thread_ts, { text, blocks: JSON.parse(blocks ?? '[]') });

    const message = this.sent.find((it) => it.ts === ts && it.place.split('/')[0] === channel);
    if (!message) return { error: 'message_not_found' };
    Object.assign(message, { text, edits: message.edits + 1 }, blocks && { blocks: JSON.parse(blocks) });
    return { channel, ts };
  }

  #post(channel: string, thread: string | undefined, content: Pick<Sent, 'text' | 'blocks' | 'file'>) {
    if (!this.#channels.has(channel)) return { error: 'channel_not_found' };

    const ts = this.#nextTs();
    this.sent.push({ place: thread ? `${channel}/${thread}` : channel, ts, edits: 0, ...content });
    // An app hears its own messages too.
    const echo = { type: 'message', user: BOT_USER, bot_id: 'B1', channel, ts, text: content.text };
    if (channel.startsWith('D')) this.emit({ ...echo, channel_type: 'im' });
    return { channel, ts };
  }

  #nextTs() {
    return `1800000000.${String(++this.#lastTs).padStart(6, '0')}`;
  }
}

/** `now` is the clock by which it counts rates. With `secure`, it speaks TLS and calls itself by that host. */
export async function startSlack(
  now: () => number = Date.now,
  secure?: { host: string; key: Buffer; cert: Buffer },
) {
  const server = secure ? createSecureServer(secure) : createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const { port } = server.address() as AddressInfo;
  return new MockSlack(server, secure ? `https://${secure.host}:${port}` : `http://127.0.0.1:${port}`, now);
}
