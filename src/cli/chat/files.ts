import { mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { codeOf, Fault, messageOf } from '../../base/errors.ts';
import { MAX_ATTACHMENT_BYTES, safeName } from '../../core/chats/attachments.ts';
import type { Upload } from '../../core/chats/file-store.ts';
import { type FileView, MAX_MESSAGE_FILES } from '../../core/chats/files.ts';
import type { Client } from '../client.ts';

/** All are read before anything is sent, so that a mistyped name leaves no chat behind. */
export async function readUploads(paths: string[]): Promise<Upload[]> {
  if (paths.length > MAX_MESSAGE_FILES) {
    throw invalid(`A message can have at most ${MAX_MESSAGE_FILES} files. Attach fewer, or an archive.`);
  }
  return Promise.all(paths.map(readUpload));
}

async function readUpload(path: string): Promise<Upload> {
  const refuse = (error: unknown): never => {
    const cause = codeOf(error) === 'ENOENT' ? 'does not exist' : `cannot be read (${messageOf(error)})`;
    throw invalid(`${path} ${cause}. Correct --attach.`);
  };

  const entry = await stat(path).catch(refuse);
  if (!entry.isFile()) throw invalid(`${path} is not a file. Attach each file by itself, or an archive.`);
  if (entry.size > MAX_ATTACHMENT_BYTES)
    throw invalid(`${path} is larger than the limit of 25 MiB. Attach a smaller file.`);
  return { name: basename(path), content: await readFile(path).catch(refuse) };
}

/** Returns its id. */
export async function upload(client: Client, chatId: string, { name, content }: Upload): Promise<string> {
  const response = await client.request(
    `/api/v1/chats/${chatId}/attachments?${new URLSearchParams({ name })}`,
    {
      method: 'POST',
      headers: { 'content-type': 'application/octet-stream' },
      body: content,
    },
  );
  return ((await response.json()) as FileView).id;
}

/** Returns its path. The agent chose the name, so it never replaces a file or makes a hidden one. */
export async function download(client: Client, { id, name }: FileView, folder: string): Promise<string> {
  const content = Buffer.from(await (await client.request(`/api/v1/files/${id}`)).arrayBuffer());
  const [stem, extension] = safeName(name);
  await mkdir(folder, { recursive: true });

  for (let copy = 1; ; copy++) {
    const path = join(folder, `${stem}${copy === 1 ? '' : `-${copy}`}${extension}`);
    try {
      await writeFile(path, content, { flag: 'wx' });
      return path;
    } catch (error) {
      if (codeOf(error) !== 'EEXIST')
        throw invalid(`${path} cannot be written (${messageOf(error)}). Correct --save.`);
    }
  }
}

function invalid(message: string): Fault {
  return new Fault('invalid', 'invalid_option', message);
}
