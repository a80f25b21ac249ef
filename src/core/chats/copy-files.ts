import { readFile } from 'node:fs/promises';
import { codeOf } from '../../base/errors.ts';
import { paragraphs } from '../../base/text.ts';
import type { Core } from '../core.ts';
import { type Home, keepFile, keepUpload } from './file-store.ts';
import { bytesPathOf, type StoredFile } from './files.ts';

/** A small request must not fill the disk. */
const MAX_COPIED = { files: 200, bytes: 256 * 2 ** 20 };

interface Message {
  role: 'user' | 'agent';
  text: string;
  files?: StoredFile[];
}

/**
 * Gives a new chat its own copies of the files of another's messages, the newest first. A message says which of its
 * files were left out. The caller inserts the rows.
 */
export async function withCopiedFiles<Each extends Message>(
  core: Core,
  chat: Home,
  messages: Each[],
): Promise<Each[]> {
  const room = { ...MAX_COPIED };
  const copied: Each[] = [];

  for (const message of messages.toReversed()) {
    const files: StoredFile[] = [];
    const lost: string[] = [];
    for (const file of message.files ?? []) {
      const content = room.files > 0 && file.size <= room.bytes ? await contentOf(core, file) : undefined;
      if (!content) {
        lost.push(file.name);
        continue;
      }

      room.files--;
      room.bytes -= file.size;
      // A reply's text links to the agent's own file, so that path stays.
      const upload = { name: file.name, content };
      files.push(
        await (message.role === 'user'
          ? keepUpload(core, chat, upload)
          : keepFile(core, chat.id, upload, file.path)),
      );
    }

    const remark = `[These files were not copied from the earlier chat: ${lost.join(', ')}]`;
    copied.push({
      ...message,
      files,
      text: lost.length > 0 ? paragraphs(message.text, remark) : message.text,
    });
  }
  return copied.reverse();
}

async function contentOf({ config }: Core, file: StoredFile): Promise<Buffer | undefined> {
  try {
    return await readFile(bytesPathOf(config.dataDir, file));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}
