import type { FileHandle } from 'node:fs/promises';
import { basename, extname } from 'node:path';
import { Readable } from 'node:stream';
import { storable } from '../base/text.ts';
import type { HttpContext } from './route.ts';

/** Pictures that can hold no script, so not SVG. Every other file is sent as bare bytes. */
const IMAGE_TYPES = new Map([
  ['.png', 'image/png'],
  ['.jpg', 'image/jpeg'],
  ['.jpeg', 'image/jpeg'],
  ['.gif', 'image/gif'],
  ['.webp', 'image/webp'],
  ['.avif', 'image/avif'],
]);

export function imageTypeOf(path: string): string | undefined {
  return IMAGE_TYPES.get(extname(path).toLowerCase());
}

/** Sends an open file under that name, and closes it. */
export function sendDownload(c: HttpContext, file: FileHandle, path: string): Response {
  const bytes = file.createReadStream();
  // Also when the answer's body is never read, as for HEAD.
  c.env.outgoing.once('close', () => bytes.destroy());
  if (c.env.outgoing.destroyed) bytes.destroy();

  return new Response(Readable.toWeb(bytes) as ReadableStream, { headers: downloadHeaders(path) });
}

/** Anyone may have written the file, so a browser must never take it for a page or a script of ours. */
function downloadHeaders(path: string): Record<string, string> {
  const escaped = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  const name = encodeURIComponent(storable(basename(path))).replace(/['()*]/g, escaped);

  return {
    'content-type': imageTypeOf(path) ?? 'application/octet-stream',
    'content-disposition': `attachment; filename*=UTF-8''${name}`,
    'content-security-policy': "sandbox; default-src 'none'",
    'cross-origin-resource-policy': 'same-origin',
    'x-content-type-options': 'nosniff',
    'cache-control': 'no-store',
  };
}
