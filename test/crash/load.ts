import { setTimeout as delay } from 'node:timers/promises';
import type { Cluster } from './cluster.ts';
import type { Random } from './random.ts';

/** A message that the server acknowledged. */
export interface Sent {
  agent: string;
  chatId: string;
  turnId: string;
  text: string;
}

const CHATS = ['talker', 'talker', 'talker', 'lead', 'lead', 'scribe', 'scribe', 'chief'];
const VERBS: Partial<Record<string, string>> = { scribe: 'plan', chief: 'hand' };
/** How far ahead of its replies a chat may run. */
const BACKLOG = 3;
const PATIENCE_MS = 300_000;

/** Clients that keep several chats busy, and resend under the same key until they are acknowledged. */
export class Load {
  readonly #sent: Sent[] = [];
  /** The answers that were acknowledged, each with its question's id. */
  readonly answers: { id: string; answer: string }[] = [];
  readonly #clients: Promise<void>[];
  #isStopping = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly random: Random,
  ) {
    this.#clients = [...CHATS.map((agent, index) => this.#chat(agent, index)), this.#keepAnswering()];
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

  async #chat(agent: string, index: number) {
    const { id: chatId } = await this.#call(`agents/${agent}/chats`, {});
    const turnIds: string[] = [];

    while (!this.#isStopping) {
      await this.random.pause(300, 1200);
      const oldest = turnIds.at(-BACKLOG);
      if (oldest && !(await this.#call(`turns/${oldest}`)).endedAt) continue;

      const text = `${VERBS[agent] ?? 'say'} ${index}.${turnIds.length}`;
      const { turnId } = await this.#call(`chats/${chatId}/messages`, { text }, { 'idempotency-key': text });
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
