import type { TurnView } from '../../api.ts';
import { SECOND_MS } from '../../base/clock.ts';
import type { Upload } from '../../core/chats/file-store.ts';
import type { FileView } from '../../core/chats/files.ts';
import type { Client } from '../client.ts';
import { complain } from '../terminal.ts';
import { ApprovalPrompts } from './approval-prompts.ts';
import { download, upload } from './files.ts';
import { type Connection, follow } from './follow.ts';
import { ReplyPrinter } from './reply-printer.ts';

/** A hold or a pause changes no turn, and so has no event in the chat. */
const LOOK_EVERY_MS = SECOND_MS;

/** One chat in a terminal: sends a message and shows its turn to the end. */
export class Exchange {
  readonly #connection: Connection;

  constructor(
    dir: string,
    client: Client,
    private readonly agentId: string,
    public chatId: string | undefined,
    /** Where the files of replies are saved, if anywhere. */
    private readonly folder?: string,
  ) {
    this.#connection = { dir, client };
  }

  /** Returns whether the message was answered. Ctrl+C cancels it. */
  async ask(text: string, uploads: Upload[] = []): Promise<boolean> {
    const { client } = this.#connection;
    this.chatId ??= (await client.post<{ id: string }>(`/api/v1/agents/${this.agentId}/chats`)).id;

    const files: string[] = [];
    for (const each of uploads) files.push(await upload(client, this.chatId, each));

    const path = `/api/v1/chats/${this.chatId}/messages`;
    const { lastEventId } = await client.get<{ lastEventId: number }>(`${path}?limit=1&order=newest`);
    const { turnId } = await client.post<{ turnId: string }>(path, { text, files });
    return this.#watch(this.chatId, turnId, lastEventId);
  }

  async #watch(chatId: string, turnId: string, after: number): Promise<boolean> {
    const connection = this.#connection;
    const leave = new AbortController();
    const printer = new ReplyPrinter(turnId);
    const approvals = new ApprovalPrompts(connection, printer);

    const cancel = (): void => {
      connection.client.post(`/api/v1/turns/${turnId}/cancel`).catch(() => leave.abort());
    };
    const timer = setInterval(
      () => printer.isQueued && void this.#look(turnId, printer, leave),
      LOOK_EVERY_MS,
    );
    process.once('SIGINT', cancel);

    try {
      for await (const event of follow(connection, chatId, after, leave.signal)) {
        printer.show(event);
        if (event.type === 'message' && event.data.role === 'agent' && event.data.turnId === turnId) {
          for (const file of event.data.files) await this.#receive(file, printer);
        }
        if (event.type === 'approval') approvals.show(event.data);
        if (event.type === 'turn' && event.data.id === turnId) {
          if (event.data.endedAt) return event.data.state === 'answered';
          approvals.showStop(event.data);
        }
      }
      return false;
    } finally {
      leave.abort();
      approvals.close();
      printer.endLine();
      clearInterval(timer);
      process.off('SIGINT', cancel);
    }
  }

  async #receive(file: FileView, printer: ReplyPrinter): Promise<void> {
    const { client } = this.#connection;
    if (this.folder) printer.note(`Saved ${await download(client, file, this.folder)}`);
    else
      printer.note(
        `The reply has the file ${file.name}. Open this chat in the web app, or ask again with --save FOLDER.`,
      );
  }

  async #look(turnId: string, printer: ReplyPrinter, leave: AbortController): Promise<void> {
    const { client } = this.#connection;
    const turn = await client.get<TurnView>(`/api/v1/turns/${turnId}`).catch(() => undefined);
    if (!turn?.waitingFor || leave.signal.aborted) return;

    printer.showWait(turn.waitingFor);
    // Nothing would ever come of waiting on a server that exists only for this command.
    const { kind } = turn.waitingFor;
    const isStuck = kind === 'budget' ? !process.stdin.isTTY : ['hold', 'paused', 'archived'].includes(kind);
    if (client.isPrivate && isStuck) {
      complain('The message is kept, and will be answered by "retinue start" once that is mended.');
      leave.abort();
    }
  }
}
