import { useRef, useState, useSyncExternalStore } from 'react';
import type { FileView } from '../../../../src/api.ts';
import { startChat } from '../../api/chats.ts';
import { ApiError, api, withQuery } from '../../api/client.ts';
import { Store } from '../../ui/store.ts';
import { readStored, writeStored } from '../../ui/stored.ts';
import { toast } from '../../ui/toast.tsx';

const MAX_FILE_BYTES = 25 * 2 ** 20;
const MAX_FILES = 20;
/** Long enough to ride out a restart. */
const RETRY_DELAYS_MS = [300, 1000, 2000, 4000];

/** By draft. Files outlast a visit to another page, though not a reload. */
const staged = new Store<Record<string, File[]>>({});

export interface Draft {
  text: string;
  files: File[];
  isSending: boolean;
  write(text: string): void;
  attach(files: Iterable<File>): void;
  detach(file: File): void;
  /** Sends the draft, or else a prepared text, which leaves the draft as it is. */
  send(prepared?: string): void;
  /** Sends it without steering the running turn. */
  queue(): void;
}

interface Target {
  userId: string;
  agentId: string;
  /** With none, the first message starts one. */
  chatId: string | undefined;
  onSent(chatId: string): void;
}

/** What someone is writing. It outlasts a reload, and is let go only once the server has it. */
export function useDraft({ userId, agentId, chatId, onSent }: Target): Draft {
  const keyOf = (id: string): string => `draft ${userId} ${id}`;
  const storageKey = keyOf(chatId ?? agentId);
  const [text, setText] = useState(() => readStored(storageKey) ?? '');
  const files = useSyncExternalStore(staged.subscribe, staged.get)[storageKey] ?? [];
  const [isSending, setSending] = useState(false);

  // What has already succeeded of a send is remembered, so that sending again after a failure doubles nothing.
  const { current: sent } = useRef({ chatId, ids: new WeakMap<File, string>(), body: '', key: '' });
  const typed = useRef(text);

  function write(next: string): void {
    typed.current = next;
    setText(next);
    writeStored(storageKey, next);
  }

  function stage(next: File[]): void {
    staged.set({ ...staged.get(), [storageKey]: next });
  }

  async function upload(to: string, attached: File[]): Promise<void> {
    try {
      for (const file of attached.filter((candidate) => !sent.ids.has(candidate))) {
        const path = withQuery(`chats/${to}/attachments`, { name: file.name || 'file' });
        sent.ids.set(file, (await api.post<FileView>(path, file)).id);
      }
    } catch (error) {
      // A chat that was started for these files goes with them. After an earlier send it may hold a message.
      if (!chatId && !sent.body) {
        await api.delete(`chats/${to}`).then(
          () => Object.assign(sent, { chatId, ids: new WeakMap() }),
          () => {},
        );
      }
      throw error;
    }
  }

  async function deliver(words: string, attached: File[], steer: boolean): Promise<string> {
    sent.chatId ??= await startChat(agentId);
    await upload(sent.chatId, attached);

    const message = { text: words, files: attached.map((file) => sent.ids.get(file)) };
    const body = JSON.stringify(message);
    if (body !== sent.body) {
      Object.assign(sent, { body, key: crypto.getRandomValues(new Uint32Array(4)).join('-') });
    }
    await persistently(() =>
      api.post(
        `chats/${sent.chatId}/messages`,
        { ...message, steer },
        { headers: { 'idempotency-key': sent.key } },
      ),
    );
    sent.body = '';
    return sent.chatId;
  }

  async function send(steer: boolean, prepared?: string): Promise<void> {
    const [words, attached] = prepared === undefined ? [text, files] : [prepared, []];
    if (isSending || (words.trim() === '' && attached.length === 0)) return;

    setSending(true);
    try {
      const id = await deliver(words.trim() === '' ? '' : words.trimEnd(), attached, steer);

      // Whatever was typed meanwhile stays, and follows a new chat to its own page.
      const isStillThere = prepared === undefined && typed.current.startsWith(words);
      write(isStillThere ? typed.current.slice(words.length) : typed.current);
      writeStored(storageKey, undefined);
      writeStored(keyOf(id), typed.current);
      const unsent = (staged.get()[storageKey] ?? []).filter((file) => !attached.includes(file));
      staged.set({ ...staged.get(), [storageKey]: [], [keyOf(id)]: unsent });
      onSent(id);
    } catch (error) {
      toast(`Not sent. ${error instanceof Error ? error.message : error}`, 'bad');
    } finally {
      setSending(false);
    }
  }

  function attach(added: Iterable<File>): void {
    const all = [...files];
    for (const file of added) {
      if (file.size > MAX_FILE_BYTES) toast(`“${file.name}” is larger than the limit of 25 MiB.`, 'bad');
      else all.push(file);
    }

    if (all.length > MAX_FILES)
      toast(`A message can have ${MAX_FILES} files. Send the rest with the next.`, 'bad');
    stage(all.slice(0, MAX_FILES));
  }

  return {
    text,
    files,
    isSending,
    write,
    attach,
    detach: (file) => stage(files.filter((other) => other !== file)),
    send: (prepared) => void send(true, prepared),
    queue: () => void send(false),
  };
}

async function persistently(request: () => Promise<unknown>): Promise<unknown> {
  for (const delayMs of RETRY_DELAYS_MS) {
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof ApiError && error.isPassing)) throw error;
      await new Promise((resolve) => setTimeout(resolve, delayMs));
    }
  }
  return request();
}
