import { createReadStream, existsSync } from 'node:fs';
import { safeName } from '../../core/chats/attachments.ts';
import type { Chat } from '../../core/chats/chats.ts';
import { bytesPathOf, type FileView, linkTo } from '../../core/chats/files.ts';
import type { Core } from '../../core/core.ts';
import { chatAsJson, chatAsMarkdown, type Wording } from './export.ts';

/** Streams `chat.md`, `chat.json` and each file as `files/ID/NAME`. Nothing is compressed, as most files already are. */
export async function* chatAsZip(core: Core, chat: Chat, wording: Wording): AsyncGenerator<Uint8Array> {
  const { Zip, ZipPassThrough } = await import('fflate');
  const ready: Uint8Array[] = [];
  const zip = new Zip((error, bytes) => {
    if (error) throw error;
    ready.push(bytes);
  });

  async function* entry(
    name: string,
    pieces: AsyncIterable<string | Uint8Array>,
  ): AsyncGenerator<Uint8Array> {
    const file = new ZipPassThrough(name);
    zip.add(file);
    for await (const piece of pieces) {
      file.push(Buffer.from(piece));
      yield* ready.splice(0);
    }
    file.push(new Uint8Array(), true);
  }

  const sources = new Map<string, string>();
  const include = ({ id, name }: FileView): string => {
    const source = bytesPathOf(core.config.dataDir, { chatId: chat.id, id });
    if (!existsSync(source)) return `${name} (gone from the server)`;

    const path = `files/${id}/${safeName(name).join('')}`;
    sources.set(path, source);
    return linkTo(name, path);
  };

  yield* entry('chat.md', chatAsMarkdown(core, chat, { ...wording, nameFile: include }));
  yield* entry('chat.json', chatAsJson(core, chat));
  for (const [path, source] of sources) yield* entry(path, createReadStream(source));

  zip.end();
  yield* ready;
}
