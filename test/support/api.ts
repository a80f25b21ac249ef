import { createParser } from 'eventsource-parser';
import { expect, onTestFinished } from 'vitest';

const ENDED = ['answered', 'failed', 'cancelled'];

/** The public HTTP API, as a user's script would call it. */
export class Api {
  constructor(
    public url: string,
    public key: string,
  ) {}

  fetch(path: string, init: RequestInit = {}) {
    return fetch(this.url + path, {
      redirect: 'manual',
      ...init,
      headers: { authorization: `Bearer ${this.key}`, ...init.headers },
    });
  }

  /** A path with no leading slash is under `/api/v1/`. */
  async call(method: string, path: string, body?: unknown, headers = {}) {
    const response = await this.fetch(path.startsWith('/') ? path : `/api/v1/${path}`, {
      method,
      headers: { 'content-type': 'application/json', ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    return { status: response.status, body: JSON.parse((await response.text()) || 'null') };
  }

  /** As `call`, but must succeed, and returns the body. */
  async ok(method: string, path: string, body?: unknown) {
    const answer = await this.call(method, path, body);
    if (answer.status >= 300) {
      throw new Error(`${method} ${path}: ${answer.status} ${JSON.stringify(answer.body)}`);
    }
    return answer.body;
  }

  get = (path: string) => this.ok('GET', path);
  post = (path: string, body: unknown = {}) => this.ok('POST', path, body);

  newChat = async (agent = 'helper'): Promise<string> => (await this.post(`agents/${agent}/chats`)).id;
  send = async (chatId: string, text: string): Promise<string> =>
    (await this.post(`chats/${chatId}/messages`, { text })).turnId;
  turn = (turnId: string) => this.get(`turns/${turnId}`);
  messages = async (chatId: string) => (await this.get(`chats/${chatId}/messages?limit=1000`)).items;

  /** The texts of a chat's messages of one role. */
  async texts(chatId: string, role: 'user' | 'agent' | 'notice'): Promise<string[]> {
    const messages: { role: string; text: string }[] = await this.messages(chatId);
    return messages.filter((message) => message.role === role).map(({ text }) => text);
  }

  /** Waits until the turn matches, and returns it. */
  async until(turnId: string, shape: object) {
    await expect.poll(() => this.turn(turnId)).toMatchObject(shape);
    return this.turn(turnId);
  }

  /** Waits for the turn to end, however it does. */
  ended(turnId: string) {
    return this.until(turnId, { state: expect.toBeOneOf(ENDED) });
  }

  /** Sends a message, and returns the reply. */
  async ask(chatId: string, text: string) {
    const turnId = await this.send(chatId, text);
    expect(await this.ended(turnId)).toMatchObject({ state: 'answered', error: null });

    const messages = await this.messages(chatId);
    return messages.find(
      (message: { role: string; turnId: string }) => message.role === 'agent' && message.turnId === turnId,
    );
  }

  /** Opens an event stream. The list that it returns grows as events come. */
  async follow(path: string, headers = {}) {
    const controller = new AbortController();
    onTestFinished(() => controller.abort());
    const response = await this.fetch(`/api/v1/${path}`, { headers, signal: controller.signal });
    expect(response.status).toBe(200);

    const events: { id?: string; event?: string; data: ReturnType<typeof JSON.parse> }[] = [];
    const parser = createParser({
      onEvent: ({ id, event, data }) => events.push({ id, event, data: JSON.parse(data) }),
    });
    const closed = response.body
      ?.pipeThrough(new TextDecoderStream())
      .pipeTo(new WritableStream({ write: (text) => parser.feed(text) }))
      .catch(() => {});

    const of = (name: string) => events.filter(({ event }) => event === name).map(({ data }) => data);
    return { events, of, closed, close: () => controller.abort() };
  }
}
