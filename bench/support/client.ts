import { Agent, type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { createParser, type EventSourceMessage } from 'eventsource-parser';

const agent = new Agent({ keepAlive: true, noDelay: true });

/** One chat with any server. Resolves when the turn is over, with the time to its first token. */
export type Chatter = (text: string) => Promise<number>;

/** A lean HTTP client: on two cores, `fetch` would take much of what is being measured. */
export class Client {
  constructor(
    readonly url: string,
    private readonly key = '',
  ) {}

  open(method: string, path: string, body?: unknown, headers = {}): Promise<IncomingMessage> {
    const all = {
      ...(this.key && { authorization: `Bearer ${this.key}` }),
      'content-type': 'application/json',
      ...headers,
    };

    return new Promise((resolve, reject) => {
      request(this.url + path, { method, agent, headers: all }, async (response) => {
        if ((response.statusCode ?? 0) < 300) resolve(response);
        else reject(new Error(`${method} ${path}: ${response.statusCode} ${await text(response)}`));
      })
        .on('error', reject)
        .end(body === undefined ? undefined : JSON.stringify(body));
    });
  }

  async call<Answer>(method: string, path: string, body?: unknown): Promise<Answer> {
    return JSON.parse((await text(await this.open(method, path, body))) || 'null');
  }

  /** Starts a chat with one of Retinue's agents, or continues one, and follows its events. */
  async chat(slug: string, chatId?: string): Promise<Chatter> {
    const id = chatId ?? (await this.call<{ id: string }>('POST', `/api/v1/agents/${slug}/chats`, {})).id;
    let onEvent = (_: EventSourceMessage): void => {};
    void readEvents(await this.open('GET', `/api/v1/chats/${id}/events`), (event) => onEvent(event));

    return (message) =>
      new Promise((resolve, reject) => {
        const sentAt = performance.now();
        let firstTokenMs: number | undefined;

        onEvent = ({ event, data }) => {
          if (event === 'delta') firstTokenMs ??= performance.now() - sentAt;
          if (event !== 'turn') return;
          if (data.includes('"state":"answered"')) resolve(firstTokenMs ?? performance.now() - sentAt);
          if (data.includes('"state":"failed"')) reject(new Error(data));
        };
        this.call('POST', `/api/v1/chats/${id}/messages`, { text: message }).catch(reject);
      });
  }
}

export function readEvents(
  response: IncomingMessage,
  onEvent: (event: EventSourceMessage) => void,
): Promise<void> {
  const parser = createParser({ onEvent });
  return new Promise((resolve) => {
    response.setEncoding('utf8').on('data', parser.feed).on('error', resolve).on('close', resolve);
  });
}
