import { setTimeout as delay } from 'node:timers/promises';
import type { Cluster } from './cluster.ts';
import { eventually } from './eventually.ts';
import type { Random } from './random.ts';

/** A message that the server acknowledged. */
export interface Sent {
  agent: string;
  chatId: string;
  turnId: string;
  text: string;
}

const CHATS = ['talker', 'talker', 'talker', 'lead', 'lead', 'scribe', 'scribe', 'chief', 'pilot'];
/** Accounts at Telegram. */
const PEOPLE = [11, 22];
const VERBS: Partial<Record<string, string>> = { scribe: 'plan', chief: 'hand', pilot: 'steer' };
/** How far ahead of its replies a chat may run. */
const BACKLOG = 3;
const PATIENCE_MS = 300_000;

/** Clients that keep several chats busy, and resend under the same key until they are acknowledged. */
export class Load {
  readonly #sent: Sent[] = [];
  /** The answers that were acknowledged, each with its question's id. */
  readonly answers: { id: string; answer: string }[] = [];
  /** What each person wrote on Telegram, which answers for it from then on. */
  readonly written = new Map(PEOPLE.map((person) => [person, [] as string[]]));
  #clients: Promise<void>[] = [];
  #isStopping = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly random: Random,
  ) {}

  async start() {
    const { bot } = this.cluster;
    for (const person of PEOPLE) {
      bot.write(person, (await this.#call('me/pairing-codes', {})).code);
      if (!(await eventually(() => bot.textsTo(person).length > 0, PATIENCE_MS))) {
        throw new Error('The bot never answered a pairing code.');
      }
    }

    this.#clients = [
      ...CHATS.map((agent, index) => this.#chat(agent, index)),
      ...[...this.written].map(([person, texts]) => this.#write(person, texts)),
      this.#keepAnswering(),
    ];
  }

  /** Returns what was acknowledged, each chat's in the order it was sent. */
  async stop() {
    this.#isStopping = true;
    await Promise.all(this.#clients);
    return this.#sent;
  }

  /** Two people answer each open question at once. */
  async answerAll() {
    for (const { id, question } of (await this.#call('questions')).items) {
      const answering = ['one', 'other'].map(async (person) => {
        const answer = `${person} on ${question}`;
        if ((await this.#call(`questions/${id}`, { answer })).id) this.answers.push({ id, answer });
      });
      await Promise.all(answering);
    }
  }

  async #keepAnswering() {
    while (!this.#isStopping) await delay(1000).then(() => this.answerAll());
  }

  /** Some messages share a breath, some steer, and some find Pilot idle. */
  async #write(person: number, texts: string[]) {
    while (!this.#isStopping) {
      await this.random.pause(600, 1800);
      const text = `tell ${person}.${texts.length}`;
      texts.push(text);
      this.cluster.bot.write(person, text);
    }
  }

  async #chat(agent: string, index: number) {
    const { id: chatId } = await this.#call(`agents/${agent}/chats`, {});
    const turnIds: string[] = [];

    while (!this.#isStopping) {
      await this.random.pause(300, 1200);
      const oldest = turnIds.at(-BACKLOG);
      if (oldest && !(await this.#call(`turns/${oldest}`)).endedAt) continue;

      const text = `${VERBS[agent] ?? 'say'} ${index}.${turnIds.length}`;
      const message = { text, steer: agent === 'pilot' };
      const { turnId } = await this.#call(`chats/${chatId}/messages`, message, { 'idempotency-key': text });
      turnIds.push(turnId);
      this.#sent.push({ agent, chatId, turnId, text });
      if (this.random.next() < 0.03) await this.#call(`turns/${turnIds.at(-2) ?? turnId}/cancel`, {});
    }
  }

  async #call(path: string, body?: object, headers = {}) {
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await delay(100)) {
      const answer = await fetch(`${this.cluster.url}/api/v1/${path}`, {
        method: body ? 'POST' : 'GET',
        headers: { authorization: `Bearer ${this.cluster.key}`, ...headers },
        body: body && JSON.stringify(body),
        signal: AbortSignal.timeout(2000),
      })
        .then(async (response) => ({ status: response.status, body: await response.json() }))
        .catch(() => undefined);

      if (answer && (answer.status < 300 || answer.body.error?.code === 'question_closed'))
        return answer.body;
      if (answer && answer.status < 500) {
        throw new Error(`${path} was refused: ${JSON.stringify(answer.body)}`);
      }
    }
    throw new Error(`The server never answered ${path}.`);
  }
}
