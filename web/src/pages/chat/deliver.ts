import type { FileView } from '../../../../src/api.ts';
import { startChat } from '../../api/chats.ts';
import { ApiError, api, withQuery } from '../../api/client.ts';
import { keptFile } from '../../ui/kept-files.ts';

/** Long enough to ride out a restart. */
const RETRY_DELAYS_MS = [300, 1000, 2000, 4000];

export interface StagedFile {
  id: string;
  name: string;
}

export interface Content {
  text: string;
  files: StagedFile[];
}

/** A message whose chat exists and whose files are uploaded. However often it is posted, the chat gets it once. */
export interface Parcel {
  chatId: string;
  key: string;
  content: Content;
  /** The server's ids of the files. */
  fileIds: string[];
  steer: boolean;
}

/** `randomUUID` is only there over HTTPS. */
export function randomId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}

/** With no chat it starts one, which goes again if an upload fails or the page is closed during one. */
export async function pack(
  to: { agentId: string; chatId: string | undefined },
  content: Content,
  steer: boolean,
): Promise<Parcel> {
  const chatId = to.chatId ?? (await startChat(to.agentId));
  const abandon = async (): Promise<void> => (to.chatId ? undefined : discardChat(chatId));

  addEventListener('pagehide', abandon);
  try {
    const fileIds: string[] = [];
    for (const file of content.files) fileIds.push(await upload(chatId, file));
    return { chatId, key: randomId(), content, fileIds, steer };
  } catch (error) {
    await abandon();
    throw error;
  } finally {
    removeEventListener('pagehide', abandon);
  }
}

async function upload(chatId: string, { id, name }: StagedFile): Promise<string> {
  const bytes = await keptFile(id);
  if (!bytes) throw new Error(`The browser no longer has “${name}”. Remove it, and attach it again.`);
  return (await api.post<FileView>(withQuery(`chats/${chatId}/attachments`, { name }), bytes)).id;
}

/** For one that never got its first message. If this fails, it only stays in the list. */
export function discardChat(chatId: string): Promise<void> {
  return api.delete(`chats/${chatId}`, { keepalive: true }).catch(() => {});
}

export async function post({ chatId, key, content: { text }, fileIds, steer }: Parcel): Promise<unknown> {
  const message = { text: text.trimEnd(), files: fileIds, steer };
  const request = (): Promise<unknown> =>
    api.post(`chats/${chatId}/messages`, message, { headers: { 'idempotency-key': key } });

  for (const delayMs of RETRY_DELAYS_MS) {
    try {
      return await request();
    } catch (error) {
      if (!mayHaveArrived(error)) throw error;
      await new Promise((resolve) => setTimeout(resolve, delayMs));
    }
  }
  return request();
}

/** The server did not refuse it, and perhaps only its answer was lost. */
export function mayHaveArrived(error: unknown): boolean {
  return error instanceof ApiError && error.isPassing;
}
