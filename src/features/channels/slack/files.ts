import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { ChannelError, type IncomingFile, type Letter } from '../channel.ts';
import type { WebApi } from './api.ts';

/** One that is shared from another organisation comes with its id alone. */
export const SharedFile = z.object({
  id: z.string(),
  name: z.string().nullish(),
  mimetype: z.string().nullish(),
  size: z.number().nullish(),
  url_private: z.string().nullish(),
  url_private_download: z.string().nullish(),
});
type SharedFile = z.infer<typeof SharedFile>;

const Info = z.object({ file: SharedFile });
const Ticket = z.object({ upload_url: z.string(), file_id: z.string() });

const ELSEWHERE = 'It is not kept at Slack. Upload the file itself.';
const WITHHELD =
  'Slack did not hand it over. It may have been deleted, or the app may lack the scope files:read.';

/** A file is known by its address, or by Slack's id where that must be asked for. */
export function incomingFileOf(file: SharedFile): IncomingFile {
  return { id: addressOf(file) ?? file.id, name: file.name || 'file', size: file.size ?? null };
}

export async function download(api: WebApi, { id }: IncomingFile, signal: AbortSignal): Promise<Uint8Array> {
  const address = URL.canParse(id)
    ? id
    : addressOf((await api.call('files.info', { file: id }, Info, signal)).file);
  // The address of an external file is whatever its sender chose.
  if (!address || !isSlacks(address, api.root)) throw new ChannelError('final', ELSEWHERE);

  // `fetch` drops the token at a redirect to another origin.
  const headers = { authorization: `Bearer ${api.botToken.value}` };
  const response = await api.fetch(address, { headers, redirect: 'follow', signal });
  const bytes = await response.arrayBuffer().catch(() => undefined);

  // A token that may not read it is sent on to the page for signing in.
  const isSignIn = response.redirected && response.headers.get('content-type')?.startsWith('text/html');
  if (isSignIn || [401, 403, 404, 410].includes(response.status)) throw new ChannelError('final', WITHHELD);
  if (response.ok && bytes) return new Uint8Array(bytes);
  throw new ChannelError('refused', `Slack did not hand it over (status ${response.status}).`);
}

/** Returns the file's id. */
export async function upload(
  api: WebApi,
  target: { channel_id?: string; thread_ts?: string },
  { path, name }: Letter['files'][number],
  signal: AbortSignal,
): Promise<string> {
  const id = await handOver(api, name, new Uint8Array(await readFile(path)), signal).catch((error) => {
    // Nobody sees a file before it is completed, so these steps may be repeated freely.
    const isUnsure = error instanceof ChannelError && error.kind === 'unsure';
    throw isUnsure ? new ChannelError('refused', error.message) : error;
  });

  await api.call(
    'files.completeUploadExternal',
    { ...target, files: [{ id, title: name }] },
    z.unknown(),
    signal,
  );
  return id;
}

async function handOver(
  api: WebApi,
  filename: string,
  body: Uint8Array<ArrayBuffer>,
  signal: AbortSignal,
): Promise<string> {
  const ticket = await api.call(
    'files.getUploadURLExternal',
    { filename, length: body.length },
    Ticket,
    signal,
  );

  // The address is its own credential.
  const headers = { 'content-type': 'application/octet-stream' };
  const response = await api.fetch(ticket.upload_url, { method: 'POST', headers, body, signal });
  await response.body?.cancel().catch(() => {});

  if (response.ok) return ticket.file_id;
  throw new ChannelError('refused', `Slack did not take ${filename} (status ${response.status}).`);
}

function addressOf(file: SharedFile): string | undefined {
  return file.url_private_download ?? file.url_private ?? undefined;
}

/** At slack.com or the server that the book names, or beneath either. */
function isSlacks(address: string, root: URL): boolean {
  const url = URL.parse(address);
  return [root, new URL('https://slack.com')].some(
    ({ protocol, host }) => url?.protocol === protocol && `.${url.host}`.endsWith(`.${host}`),
  );
}
