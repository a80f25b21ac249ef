import { readFile } from 'node:fs/promises';
import { basename, relative, resolve } from 'node:path';
import { isInside, readConfined } from '../../base/confined-path.ts';
import { codeOf, Fault } from '../../base/errors.ts';
import { MAX_ATTACHMENT_BYTES } from '../../core/chats/attachments.ts';
import { keepFile } from '../../core/chats/file-store.ts';
import {
  bytesPathOf,
  FileView,
  findFile,
  insertFile,
  MAX_MESSAGE_FILES,
  type StoredFile,
} from '../../core/chats/files.ts';
import { toolCallsOf } from '../../core/chats/tool-calls.ts';
import type { Core } from '../../core/core.ts';
import { carryBack } from '../../core/errands/files.ts';
import type { Attempt } from '../../core/runner/ability.ts';
import type { Answer } from '../../core/runner/answer.ts';
import { replyChatOf } from '../../core/turns/outcome.ts';
import { updateTurn } from '../../core/turns/turn.ts';
import { linkedPaths } from './links.ts';

export const SEND_FILE = 'send_file';

const MAX_LINKS = 200;
const MISSING = ['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'];

/** The files that go with the reply to one turn. */
export class ReplyFiles {
  /** By path, so that a file which is sent again replaces its earlier copy. */
  #sent: Promise<Map<string, StoredFile>> | undefined;
  /** Calls may come side by side, and must keep their order and their limit. */
  #lastSending: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly core: Core,
    private readonly attempt: Attempt,
  ) {}

  /** Keeps a copy of the file as it is now. */
  send(given: string): Promise<StoredFile> {
    const sending = this.#lastSending.then(() => this.#send(given));
    this.#lastSending = sending.catch(() => {});
    return sending;
  }

  /** Those that were sent, then those that the reply links to, and a copy of each if it is posted in another chat. */
  async of({ text, isQuiet }: Answer): Promise<StoredFile[]> {
    const { agent, turn } = this.attempt;
    const sent = await this.#sentSoFar();

    for (const given of linkedPaths(text).slice(0, MAX_LINKS)) {
      if (!isInside(agent.workspace, given) || sent.has(this.#locate(given).path)) continue;
      await this.send(given).catch((error) => {
        if (!(error instanceof Fault)) throw error;
        // A link to a folder, or to nothing, may never have been meant for a file.
        if (error.code !== 'not_a_file')
          this.attempt.warn(`A linked file was not attached. ${error.message}`);
      });
    }

    const files = [...sent.values()];
    if (turn.isDelegated) await carryBack(this.core, this.attempt, files);

    const isPosted = files.length > 0 && !isQuiet && turn.replyChatId !== turn.chatId;
    return isPosted ? [...files, ...(await this.#copyToReplyChat(files))] : files;
  }

  async #send(given: string): Promise<StoredFile> {
    const sent = await this.#sentSoFar();
    const { root, path } = this.#locate(given);
    if (sent.size >= MAX_MESSAGE_FILES && !sent.has(path)) {
      const message = `A reply can have at most ${MAX_MESSAGE_FILES} files. Put the rest in an archive, or in another reply.`;
      throw new Fault('too-many', 'too_many_files', message);
    }

    const content = await readConfined(root, path, MAX_ATTACHMENT_BYTES).catch((error) => {
      if (codeOf(error) === 'EACCES')
        throw new Fault('forbidden', 'unreadable_file', `"${given}" cannot be read.`);
      if (!MISSING.includes(codeOf(error) ?? '')) throw error;
      throw new Fault('not-found', 'not_a_file', `"${given}" does not exist. Write the file first.`);
    });

    // A secret is blanked in a reply's text, but blanking one here could damage the file.
    const text = content.toString();
    if (this.attempt.redactor.text(text) !== text) {
      const message = `"${given}" holds one of the server's secrets. It can be sent once that is taken out.`;
      throw new Fault('forbidden', 'holds_secret', message);
    }

    const file = await this.#keep(this.attempt.chat.id, path, content);
    sent.set(path, file);
    return file;
  }

  #locate(given: string): { root: string; path: string } {
    const { agent, readable } = this.attempt;
    const target = resolve(agent.workspace, given);
    if (isInside(agent.workspace, target))
      return { root: agent.workspace, path: relative(agent.workspace, target) };

    return { root: readable.find((folder) => isInside(folder, target)) ?? agent.workspace, path: target };
  }

  async #keep(chatId: string, path: string, content: Buffer): Promise<StoredFile> {
    const file = await keepFile(this.core, chatId, { name: basename(path), content }, path);
    await this.attempt.write((tx) => insertFile(tx, file));
    return file;
  }

  /** Each chat has copies of its own, since the two have different readers and are deleted apart. */
  async #copyToReplyChat(files: StoredFile[]): Promise<StoredFile[]> {
    const { replyChatId } = await this.attempt.write(async (tx, turn) =>
      updateTurn(tx, turn, { replyChatId: (await replyChatOf(tx, turn)).id }),
    );

    const copies: StoredFile[] = [];
    for (const file of files) {
      copies.push(
        await this.#keep(replyChatId, file.path, await readFile(bytesPathOf(this.core.config.dataDir, file))),
      );
    }
    return copies;
  }

  #sentSoFar(): Promise<Map<string, StoredFile>> {
    this.#sent ??= this.#sentEarlier().catch((error) => {
      this.#sent = undefined;
      throw error;
    });
    return this.#sent;
  }

  /** A later attempt is told that these calls were made, and will not make them again. */
  async #sentEarlier(): Promise<Map<string, StoredFile>> {
    const { db } = this.core;
    const { turn } = this.attempt;
    const calls = turn.fence > 1 ? (await toolCallsOf(db, [turn.id])).get(turn.id) : undefined;

    const sent = new Map<string, StoredFile>();
    for (const { name, result } of calls ?? []) {
      const view = name === SEND_FILE ? FileView.safeParse(result).data : undefined;
      const file = view && (await findFile(db, view.id));
      if (file?.chatId === turn.chatId) sent.set(file.path, file);
    }
    return sent;
  }
}
