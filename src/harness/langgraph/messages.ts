import * as z from 'zod';
import { paragraphs } from '../../base/text.ts';
import type { Outcome, SessionSpec, TurnRequest } from '../contract.ts';
import { outcomeOfEnding } from '../ending.ts';
import { chatContentOf } from '../prompt.ts';
import { Reply } from '../reply.ts';

const Message = z.object({
  type: z.string(),
  id: z.string().nullish(),
  content: z.string().or(z.array(z.string().or(z.object({ type: z.string(), text: z.string().optional() })))),
  tool_calls: z.array(z.object({ id: z.string().nullish(), name: z.string(), args: z.unknown() })).nullish(),
  tool_call_id: z.string().nullish(),
  status: z.string().nullish(),
  response_metadata: z
    .object({ finish_reason: z.string().nullish(), stop_reason: z.string().nullish() })
    .nullish()
    .catch(null),
  usage_metadata: z
    .object({
      input_tokens: z.int(),
      output_tokens: z.int(),
      input_token_details: z.object({ cache_read: z.int().nullish() }).nullish(),
    })
    .nullish(),
});
type Message = z.infer<typeof Message>;

const State = z.object({ messages: z.array(z.unknown()).or(Message) });
/** A message is "generic" when the provider left out its role. */
const FROM_MODEL = /^(ai|generic|(AI|Chat)Message(Chunk)?)$/;

/** With the same id each turn, LangGraph's reducer replaces the system message rather than adding another. */
export function inputOf(
  { instructions }: SessionSpec,
  { context, history, text, images }: TurnRequest,
): object[] {
  return [
    { id: 'retinue-instructions', role: 'system', content: paragraphs(instructions, context) },
    ...[...history, { role: 'user', text, images }].map(({ role, text, images }) => ({
      role: role === 'agent' ? 'assistant' : 'user',
      content: chatContentOf(text, images),
    })),
  ];
}

/** Turns a run's stream into a turn's events. Whatever else a graph keeps in its state is passed over. */
export class RunReader {
  readonly #reply: Reply;
  readonly #openCalls = new Set<string>();
  readonly #toldCalls = new Set<string>();
  readonly #oldMessages: Set<Message['id']>;
  #hasSpoken = false;

  /** `before` are the states that the run begins with. */
  constructor(
    private readonly request: Pick<TurnRequest, 'emit' | 'tools'>,
    before: unknown[],
  ) {
    this.#reply = new Reply(request.emit);
    this.#oldMessages = new Set(before.flatMap(messagesOf).flatMap(({ id }) => id ?? []));
  }

  /** A piece of a message as a model writes it, or a whole one that a node returned. */
  readPiece(data: unknown): void {
    const { data: message } = Message.safeParse(data);
    if (!message || !FROM_MODEL.test(message.type) || this.#oldMessages.has(message.id)) return;

    this.#say(message.id ?? '', textOf(message));
    if (message.usage_metadata) {
      const { input_tokens: inputTokens, output_tokens: outputTokens } = message.usage_metadata;
      this.request.emit({
        type: 'usage',
        inputTokens,
        cachedTokens: message.usage_metadata.input_token_details?.cache_read ?? undefined,
        outputTokens,
        costUsd: null,
      });
    }
  }

  /** What each node returned, in which tool calls are whole. A subgraph returns all that it was given, too. */
  readUpdates(byNode: Record<string, unknown>): void {
    for (const message of Object.values(byNode).flatMap(messagesOf)) {
      if (this.#oldMessages.has(message.id)) continue;

      for (const { id, name, args } of message.tool_calls ?? []) {
        // Our own tools are recorded where they run.
        if (!id || this.request.tools.some((tool) => tool.name === name)) continue;

        // Some providers use an id again.
        const call = JSON.stringify([id, name, args]);
        if (this.#toldCalls.has(call)) continue;
        this.#toldCalls.add(call);
        this.#openCalls.add(id);
        this.request.emit({ type: 'tool-start', id, name, input: args });
      }

      const id = message.tool_call_id;
      if (id && this.#openCalls.delete(id)) {
        this.request.emit({
          type: 'tool-end',
          id,
          result: textOf(message),
          isError: message.status === 'error',
        });
      }
    }
  }

  /** A graph may stream nothing, or may have stopped to ask something. */
  readEnd(values: unknown, questions: unknown[]): Outcome {
    const last = messagesOf(values).at(-1);
    if (!this.#hasSpoken && last && FROM_MODEL.test(last.type)) this.#say('last', textOf(last));

    for (const [index, question] of questions.entries()) {
      this.#say(
        `question ${index}`,
        typeof question === 'string' ? question : JSON.stringify(question ?? null),
      );
    }

    // A graph's own code may write the last message, and then no model gives a reason.
    const { finish_reason, stop_reason } = (questions.length === 0 && last?.response_metadata) || {};
    return outcomeOfEnding(finish_reason ?? stop_reason ?? 'stop', this.#hasSpoken);
  }

  #say(id: string, text: string): void {
    this.#hasSpoken ||= text !== '';
    this.#reply.add(id, text);
  }
}

function messagesOf(state: unknown): Message[] {
  return [State.safeParse(state).data?.messages ?? []]
    .flat()
    .flatMap((it) => Message.safeParse(it).data ?? []);
}

function textOf({ content }: Message): string {
  if (typeof content === 'string') return content;
  return content
    .map((part) => (typeof part === 'string' ? part : (part.type === 'text' && part.text) || ''))
    .join('');
}
