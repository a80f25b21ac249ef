import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { type Entity, faultInText, type Keyboard, MB } from './telegram-rules.ts';

// A Bot API on loopback. It imports no test runner, so that the crash test can use it too.

type Params = ReturnType<typeof JSON.parse>;

interface Sent {
  id: number;
  chatId: number;
  threadId?: number;
  text: string;
  entities: Entity[];
  keyboard?: Keyboard;
  file?: { as: 'photo' | 'document'; name: string; content: Buffer };
  edits: number;
}

/** `lost`: it is carried out, and the connection drops before the answer. `unanswered`: the same, but it stays open. */
type Mishap = 'lost' | 'unanswered' | { status: number; description: string; retryAfter?: number };

class Refused extends Error {
  constructor(
    readonly status: number,
    description: string,
    readonly retryAfter?: number,
  ) {
    super(description);
  }
}

const badRequest = (why: string) => new Refused(400, `Bad Request: ${why}`);

class MockBot {
  readonly token: string;
  readonly sent: Sent[] = [];
  /** Every call, refused or not. */
  readonly calls: { method: string; params: Params }[] = [];
  readonly toasts: string[] = [];
  /** Those that no offset has confirmed. */
  updates: Params[] = [];
  nextUpdateId = 1000;
  /** Whether an offset confirms anything. Without that, every update comes again, as after a crash. */
  isConfirming = true;
  hasWebhook = false;
  /** Polls that were ended by another. */
  conflicts = 0;
  /** Says what goes wrong with a call, if anything does. */
  mishap: (method: string, params: Params) => Mishap | undefined = () => undefined;

  readonly files = new Map<string, { content: Buffer; size: number }>();
  readonly #news = new EventEmitter();
  readonly #chats = new Set<number>();
  readonly #sentAt: { chatId: number; at: number }[] = [];
  #pausedUntil = 0;
  #lastMessageId = 0;

  constructor(
    readonly id: number,
    readonly username: string,
    private readonly now: () => number,
  ) {
    this.token = `${id}:AAdummy-token_of_a_mock`;
  }

  /** A person writes, by default in private. A negative `chatId` is a group's. */
  write(personId: number, content: string | object, chatId = personId) {
    const chat =
      chatId < 0 ? { id: chatId, type: 'supergroup', title: 'Team' } : { id: chatId, type: 'private' };
    const fields = typeof content === 'string' ? { text: content } : content;
    this.#chats.add(chatId);
    this.#push({
      message: { message_id: ++this.#lastMessageId, date: 1, from: person(personId), chat, ...fields },
    });
  }

  press(personId: number, data: string) {
    this.#push({ callback_query: { id: String(this.nextUpdateId), from: person(personId), data } });
  }

  /** The fields that a message has for such a file. */
  upload(content: string, size = content.length) {
    const id = `file-${this.files.size}`;
    this.files.set(id, { content: Buffer.from(content), size });
    return { file_id: id, file_size: size };
  }

  textsTo = (chatId: number) =>
    this.sent.filter((it) => it.chatId === chatId && !it.file).map(({ text }) => text);

  #push(update: object) {
    this.updates.push({ update_id: this.nextUpdateId++, ...update });
    this.#news.emit('news', 'update');
  }

  async answer(method: string, params: Params, response: ServerResponse): Promise<unknown> {
    this.calls.push({ method, params });
    const mishap = this.mishap(method, params);
    if (typeof mishap === 'object') {
      if (mishap.retryAfter) this.#pausedUntil = this.now() + mishap.retryAfter * 1000;
      throw new Refused(mishap.status, mishap.description, mishap.retryAfter);
    }

    const result = await this.#carryOut(method, params, response);
    if (mishap === 'lost') response.destroy();
    if (mishap === 'unanswered') await once(response, 'close');
    return result;
  }

  async #carryOut(method: string, params: Params, response: ServerResponse): Promise<unknown> {
    switch (method) {
      case 'getMe':
        return { id: this.id, is_bot: true, first_name: 'Bot', username: this.username };
      case 'getUpdates':
        return this.#poll(params, response);
      case 'getFile':
        if ((this.files.get(params.file_id)?.size ?? 0) > 20 * MB) throw badRequest('file is too big');
        return { file_id: params.file_id, file_path: `documents/${params.file_id}` };
      case 'sendMessage':
        return this.#deliver(params, textIn(params));
      case 'sendPhoto':
      case 'sendDocument':
        return this.#deliver(params, { text: '', entities: [], file: await fileIn(params) });
      case 'editMessageText':
        return this.#edit(params);
      case 'answerCallbackQuery':
        if (params.text.length > 200) throw badRequest('MESSAGE_TOO_LONG');
        return this.toasts.push(params.text) > 0;
      case 'sendChatAction':
      case 'setMyCommands':
        return true;
      default:
        throw new Refused(404, 'Not Found');
    }
  }

  async #poll({ offset = 0, timeout = 0 }: Params, response: ServerResponse) {
    if (this.hasWebhook)
      throw new Refused(409, "Conflict: can't use getUpdates method while webhook is active");
    this.#news.emit('news', 'rival');

    const due = () => this.updates.filter(({ update_id }) => update_id >= offset);
    if (this.isConfirming) this.updates = due();
    if (due().length > 0 || timeout === 0) return due().slice(0, 100);

    const ended = new AbortController();
    const timer = setTimeout(() => ended.abort(), timeout * 1000);
    response.once('close', () => ended.abort());
    const [news] = await once(this.#news, 'news', ended).catch(() => []);
    clearTimeout(timer);
    if (news !== 'rival') return due();

    this.conflicts++;
    throw new Refused(409, 'Conflict: terminated by other getUpdates request');
  }

  #deliver(params: Params, content: Omit<Sent, 'id' | 'chatId' | 'edits'>) {
    const chatId = Number(params.chat_id);
    if (!this.#chats.has(chatId)) throw badRequest('chat not found');
    this.#checkRate(chatId);

    const id = ++this.#lastMessageId;
    this.sent.push({ id, chatId, threadId: params.message_thread_id, edits: 0, ...content });
    return { message_id: id };
  }

  #edit(params: Params) {
    const message = this.sent.find(({ id, chatId }) => id === params.message_id && chatId === params.chat_id);
    if (!message) throw badRequest('message to edit not found');
    this.#checkRate(message.chatId);

    const edited = { ...message, ...textIn(params) };
    if (JSON.stringify(edited) === JSON.stringify(message)) throw badRequest('message is not modified');
    Object.assign(message, edited, { edits: message.edits + 1 });
    return { message_id: message.id };
  }

  /** Thirty messages a second in all, twenty a minute to a group, and none during a pause that was asked for. */
  #checkRate(chatId: number) {
    const now = this.now();
    const inGroup = this.#sentAt.filter((it) => chatId < 0 && it.chatId === chatId && it.at > now - 60_000);
    if (inGroup.length >= 20) this.#pausedUntil = (inGroup[0]?.at ?? now) + 60_000;
    else if (this.#sentAt.filter(({ at }) => at > now - 1000).length >= 30) this.#pausedUntil = now + 1000;

    const seconds = Math.ceil((this.#pausedUntil - now) / 1000);
    if (seconds > 0) throw new Refused(429, `Too Many Requests: retry after ${seconds}`, seconds);
    this.#sentAt.push({ chatId, at: now });
  }
}

const person = (id: number) => ({ id, is_bot: false, first_name: `Person ${id}` });

function textIn({ text = '', entities = [], reply_markup: keyboard, parse_mode }: Params) {
  const fault = parse_mode ? "can't parse entities" : faultInText(text, entities, keyboard);
  if (fault) throw badRequest(fault);
  return { text, entities, keyboard };
}

async function fileIn({ photo, document }: { photo?: File; document?: File }): Promise<Sent['file']> {
  const file = photo ?? document;
  if (!file?.size) throw badRequest('file must be non-empty');
  if (file.size > 50 * MB) throw new Refused(413, 'Request Entity Too Large');
  if (photo && file.size > 10 * MB) throw badRequest('file is too big for a photo');

  const content = Buffer.from(await file.arrayBuffer());
  if (photo && !/^(\x89PNG|\xFF\xD8|RIFF)/.test(content.toString('latin1')))
    throw badRequest('IMAGE_PROCESS_FAILED');
  return { as: photo ? 'photo' : 'document', name: file.name, content };
}

async function paramsOf(request: IncomingMessage): Promise<Params> {
  const type = request.headers['content-type'] ?? '';
  const body = new Response(new Uint8Array(await buffer(request)), { headers: { 'content-type': type } });
  return type.startsWith('multipart/') ? Object.fromEntries(await body.formData()) : body.json();
}

/** `now` is the clock by which it counts rates. */
export async function startTelegram(now: () => number = Date.now) {
  const bots: MockBot[] = [];

  const server = createServer(async (request, response) => {
    const [, isFile, token, method = '', id = ''] =
      /^\/(file\/)?bot([^/]+)\/(\w+)\/?(.*)/.exec(request.url ?? '') ?? [];
    const bot = bots.find((it) => it.token === token);

    try {
      if (!bot) throw new Refused(401, 'Unauthorized');
      if (isFile) return void response.end(bot.files.get(id)?.content);
      const result = await bot.answer(method, await paramsOf(request), response);
      response.end(JSON.stringify({ ok: true, result }));
    } catch (error) {
      if (!(error instanceof Refused)) return void response.destroy();
      const parameters = error.retryAfter && { retry_after: error.retryAfter };
      response.statusCode = error.status;
      response.end(
        JSON.stringify({ ok: false, error_code: error.status, description: error.message, parameters }),
      );
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    newBot(username = 'helper_bot') {
      const bot = new MockBot(7000 + bots.length, username, now);
      bots.push(bot);
      return bot;
    },
    close() {
      server.close().closeAllConnections();
    },
  };
}
