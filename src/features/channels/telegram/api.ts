import type { ApiError, ApiMethods, ApiResponse, Opts } from '@grammyjs/types';
import { SECOND_MS } from '../../../base/clock.ts';
import { clip } from '../../../base/text.ts';
import { type Access, ChannelError } from '../channel.ts';
import { reach } from '../reach.ts';

type Methods = ApiMethods<File>;

const TOKEN = /^\d+:[\w-]+$/;

/** The Bot API, through the server's own way out. */
export class BotApi {
  readonly #root: string;
  readonly #variable: string;
  readonly #token: string;

  constructor(private readonly access: Access) {
    const { name = '', value = '' } = access.variables[0] ?? {};
    if (!TOKEN.test(value)) {
      throw new ChannelError('refused', `${name} holds no bot token. Copy the whole of it from @BotFather.`);
    }

    this.#root = access.api ?? 'https://api.telegram.org';
    [this.#variable, this.#token] = [name, value];
  }

  async call<Name extends keyof Methods>(
    method: Name,
    params: Opts<File>[Name],
    signal: AbortSignal,
  ): Promise<ReturnType<Methods[Name]>> {
    const response = await this.#fetch(`bot${this.#token}/${method}`, { ...requestOf(params), signal });
    const answer = (await response.json().catch(() => undefined)) as
      | ApiResponse<ReturnType<Methods[Name]>>
      | undefined;

    if (answer?.ok) return answer.result;
    if (answer?.error_code) throw this.#refusalOf(answer);

    // A success that broke off, or a proxy that tired of waiting.
    const kind = response.ok || response.status === 504 ? 'unsure' : 'refused';
    throw new ChannelError(kind, `Telegram gave no proper answer (status ${response.status}).`);
  }

  async download(path: string, signal: AbortSignal): Promise<Uint8Array> {
    const response = await this.#fetch(`file/bot${this.#token}/${path}`, { signal });
    const bytes = await response.arrayBuffer().catch(() => undefined);
    if (response.ok && bytes) return new Uint8Array(bytes);
    throw new ChannelError('refused', `Telegram did not hand it over (status ${response.status}).`);
  }

  #fetch(path: string, init: RequestInit): Promise<Response> {
    return reach(this.access.outbound, 'Telegram', `${this.#root}/${path}`, init);
  }

  #refusalOf({ error_code: status, description = '', parameters }: ApiError): ChannelError {
    const said = clip(description.replaceAll(this.#token, '…'), 200);

    switch (status) {
      case 401:
      case 404:
        return new ChannelError(
          'refused',
          `Telegram refuses ${this.#variable}. Get the bot's token from @BotFather.`,
        );
      case 409:
        return new ChannelError('refused', /webhook/i.test(said) ? HAS_WEBHOOK : HAS_RIVAL);
      case 429:
        return new ChannelError(
          'refused',
          'Telegram asks for a pause.',
          (parameters?.retry_after ?? 1) * SECOND_MS,
        );
      default:
        return new ChannelError(status < 500 ? 'final' : 'refused', `Telegram answered "${said}".`);
    }
  }
}

const HAS_WEBHOOK =
  "This bot has a webhook, which takes its messages (409). Remove it with Telegram's deleteWebhook, or make another bot.";
const HAS_RIVAL =
  "Another program is reading this bot's messages with the same token (409). Stop it, or make another bot.";

function requestOf(params: object): RequestInit {
  const fields = Object.entries(params).filter(([, value]) => value !== undefined);
  if (!fields.some(([, value]) => value instanceof File)) {
    return { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(params) };
  }

  const body = new FormData();
  for (const [name, value] of fields) {
    body.set(name, value instanceof File || typeof value === 'string' ? value : JSON.stringify(value));
  }
  return { method: 'POST', body };
}
