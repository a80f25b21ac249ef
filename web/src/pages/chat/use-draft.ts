import { useRef, useState } from 'react';
import { startChat } from '../../api/chats.ts';
import { ApiError, api, withQuery } from '../../api/client.ts';
import { readStored, writeStored } from '../../ui/stored.ts';
import { toast } from '../../ui/toast.tsx';
import { withAttachments } from './attached.ts';

const MAX_FILE_BYTES = 25 * 2 ** 20;
/** Long enough to ride out a restart. */
const RETRY_DELAYS_MS = [300, 1000, 2000, 4000];

export interface Draft {
  text: string;
  files: File[];
  isSending: boolean;
  write(text: string): void;
  attach(files: Iterable<File>): void;
  detach(file: File): void;
  /** Sends the draft, or else a prepared text, which leaves the draft as it is. */
  send(prepared?: string): void;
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
  const [files, setFiles] = useState<File[]>([]);
  const [isSending, setSending] = useState(false);

  // What has already succeeded of a send is remembered, so that sending again after a failure doubles nothing.
  const { current: sent } = useRef({ chatId, paths: new WeakMap<File, string>(), text: '', key: '' });
  const typed = useRef(text);

  function write(next: string): void {
    typed.current = next;
    setText(next);
    writeStored(storageKey, next);
  }

  async function deliver(words: string, attached: File[]): Promise<string> {
    const title = attached[0] && (words.replace(/\s+/g, ' ') || attached[0].name).slice(0, 80);
    sent.chatId ??= await startChat(agentId, title?.trim() || undefined);

    for (const file of attached.filter((candidate) => !sent.paths.has(candidate))) {
      const { path } = await api.post<{ path: string }>(
        withQuery(`chats/${sent.chatId}/attachments`, { name: file.name || 'file' }),
        file,
      );
      sent.paths.set(file, path);
    }

    const message = withAttachments(
      words,
      attached.flatMap((file) => sent.paths.get(file) ?? []),
    );
    if (message !== sent.text) {
      Object.assign(sent, { text: message, key: crypto.getRandomValues(new Uint32Array(4)).join('-') });
    }
    await persistently(() =>
      api.post(
        `chats/${sent.chatId}/messages`,
        { text: message },
        { headers: { 'idempotency-key': sent.key } },
      ),
    );
    sent.text = '';
    return sent.chatId;
  }

  async function send(prepared?: string): Promise<void> {
    const [words, attached] = prepared === undefined ? [text, files] : [prepared, []];
    if (isSending || (words.trim() === '' && attached.length === 0)) return;

    setSending(true);
    try {
      const id = await deliver(words.trim() === '' ? '' : words.trimEnd(), attached);

      // Whatever was typed meanwhile stays, and follows a new chat to its own page.
      const isStillThere = prepared === undefined && typed.current.startsWith(words);
      write(isStillThere ? typed.current.slice(words.length) : typed.current);
      writeStored(storageKey, undefined);
      writeStored(keyOf(id), typed.current);
      setFiles((all) => all.filter((file) => !attached.includes(file)));
      onSent(id);
    } catch (error) {
      toast(`Not sent. ${error instanceof Error ? error.message : error}`, 'bad');
    } finally {
      setSending(false);
    }
  }

  function attach(added: Iterable<File>): void {
    for (const file of added) {
      if (file.size > MAX_FILE_BYTES) toast(`“${file.name}” is larger than the limit of 25 MiB.`, 'bad');
      else setFiles((all) => [...all, file]);
    }
  }

  return {
    text,
    files,
    isSending,
    write,
    attach,
    detach: (file) => setFiles((all) => all.filter((other) => other !== file)),
    send: (prepared) => void send(prepared),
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
