import { useEffect, useRef, useSyncExternalStore } from 'react';
import { useMe } from '../../api/session.ts';
import { type Kept, keptOf, useKept } from '../../ui/kept.ts';
import { dropKeptFiles, keepFile } from '../../ui/kept-files.ts';
import { Store } from '../../ui/store.ts';
import { toast } from '../../ui/toast.tsx';
import {
  type Content,
  discardChat,
  mayHaveArrived,
  type Parcel,
  pack,
  post,
  randomId,
  type StagedFile,
} from './deliver.ts';

const MAX_FILE_BYTES = 25 * 2 ** 20;
const MAX_FILES = 20;

interface Posted extends Parcel {
  isPrepared: boolean;
  isGivenUp?: boolean;
}

interface Unsent extends Content {
  /** Kept until the server answers. A page that finds one posts it again, unless it was given up. */
  posted?: Posted;
}

const BLANK: Unsent = { text: '', files: [] };

/** The drafts that this tab is sending. A send goes on after its page is left. */
const sending = new Store<string[]>([]);

export interface Draft extends Content {
  isSending: boolean;
  write(text: string): void;
  attach(files: Iterable<File>): void;
  detach(file: StagedFile): void;
  /** Sends the draft, or else a prepared text, which leaves the draft as it is. */
  send(prepared?: string): void;
  /** Sends it without steering the running turn. */
  queue(): void;
}

interface Target {
  agentId: string;
  /** With none, the first message starts one. */
  chatId: string | undefined;
  onSent(chatId: string): void;
}

/** What someone is writing, with its files. All their tabs share it, and it is let go only once the server has it. */
export function useDraft({ agentId, chatId, onSent }: Target): Draft {
  const userId = useMe().id;
  const name = nameOf(chatId ?? agentId);
  const [{ text, files } = BLANK, kept] = useKept<Unsent>(name);
  const isSending = useSyncExternalStore(sending.subscribe, sending.get).includes(name);
  const isShown = useRef(false);

  async function deliver(prepare: () => Promise<Posted>): Promise<void> {
    if (sending.get().includes(name)) return;

    sending.set([...sending.get(), name]);
    const earlier = kept.get()?.posted;
    let posted: Posted | undefined;
    try {
      posted = { ...(await prepare()), isGivenUp: false };
      change(kept, () => ({ posted }));
      await post(posted);

      // Another tab may have posted it too, and heard first.
      if (kept.get()?.posted?.key === posted.key) settle(kept, keptOf(userId, nameOf(posted.chatId)));
      if (isShown.current) onSent(posted.chatId);
    } catch (error) {
      const isUnsure = mayHaveArrived(error);
      change(kept, (unsent) => ({
        posted: isUnsure ? unsent.posted && { ...unsent.posted, isGivenUp: true } : undefined,
      }));
      if (posted && !chatId && !earlier && !isUnsure) await discardChat(posted.chatId);
      toast(`Not sent. ${error instanceof Error ? error.message : error}`, 'bad');
    } finally {
      sending.set(sending.get().filter((other) => other !== name));
    }
  }

  useEffect(() => {
    const posted = kept.get()?.posted;
    if (posted && !posted.isGivenUp) void deliver(async () => posted);

    isShown.current = true;
    return () => {
      isShown.current = false;
    };
  }, [kept]);

  function send(steer: boolean, prepared?: string): void {
    const isPrepared = prepared !== undefined;
    const content = isPrepared ? { text: prepared, files: [] } : { text, files };
    if (isBlank(content)) return;

    const posted = kept.get()?.posted;
    void deliver(async () =>
      posted && JSON.stringify(posted.content) === JSON.stringify(content)
        ? posted
        : { ...(await pack({ agentId, chatId: chatId ?? posted?.chatId }, content, steer)), isPrepared },
    );
  }

  return {
    text,
    files,
    isSending,
    write: (next) => change(kept, () => ({ text: next })),
    attach: (added) => attach(kept, added),
    detach({ id }) {
      change(kept, (unsent) => ({ files: unsent.files.filter((file) => file.id !== id) }));
      void dropKeptFiles([id]);
    },
    send: (prepared) => send(true, prepared),
    queue: () => send(false),
  };
}

function nameOf(chatOrAgentId: string): string {
  return `message ${chatOrAgentId}`;
}

function isBlank({ text, files }: Content): boolean {
  return text.trim() === '' && files.length === 0;
}

function change(kept: Kept<Unsent>, edit: (unsent: Unsent) => Partial<Unsent>): void {
  const earlier = kept.get() ?? BLANK;
  const next = { ...earlier, ...edit(earlier) };
  const isUnderWay = next.posted && !next.posted.isGivenUp;
  kept.set(next.text || next.files.length > 0 || isUnderWay ? next : undefined);
}

/** Takes what was posted out of the draft. Whatever was added meanwhile stays, and follows a new chat to its own page. */
function settle(kept: Kept<Unsent>, ofChat: Kept<Unsent>): void {
  const { text, files, posted } = kept.get() ?? BLANK;
  const sent = posted && !posted.isPrepared ? posted.content : BLANK;
  const sentIds = sent.files.map(({ id }) => id);

  kept.set(undefined);
  change(ofChat, (other) => ({
    text: other.text + (text.startsWith(sent.text) ? text.slice(sent.text.length) : text),
    files: [...other.files, ...files.filter(({ id }) => !sentIds.includes(id))],
  }));
  void dropKeptFiles(sentIds);
}

function attach(kept: Kept<Unsent>, added: Iterable<File>): void {
  for (const file of added) {
    if (kept.get()?.files.length === MAX_FILES) {
      toast(`A message can have ${MAX_FILES} files. Send the rest with the next.`, 'bad');
      return;
    }
    if (file.size > MAX_FILE_BYTES) {
      toast(`“${file.name}” is larger than the limit of 25 MiB.`, 'bad');
      continue;
    }

    const id = randomId();
    void keepFile(id, file);
    change(kept, ({ files }) => ({ files: [...files, { id, name: file.name || 'file' }] }));
  }
}
