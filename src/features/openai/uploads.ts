import { getExtension } from 'hono/utils/mime';
import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { MAX_ATTACHMENT_BYTES } from '../../core/chats/attachments.ts';
import { mediaTypeOf, type Upload } from '../../core/chats/file-store.ts';
import { BadParameter } from './errors.ts';

const FileFields = z.looseObject({
  filename: z.string().max(1000).nullish(),
  file_data: z.string().nullish(),
});

/** Chat Completions nests an image's and a file's fields, and Responses does not. */
export const Part = FileFields.extend({
  type: z.string(),
  text: z.string().optional(),
  refusal: z.string().optional(),
  image_url: z.union([z.string(), z.looseObject({ url: z.string() })]).nullish(),
  file: FileFields.optional(),
});
export type Part = z.infer<typeof Part>;

const DATA_URL = /^data:([^;,]*)[^,]*;base64,/i;
const NOT_BASE64 = /[^\w+/=\s-]/;

export function uploadOf(part: Part, param: string): Upload {
  const isImage = part.type === 'image_url' || part.type === 'input_image';
  if (!isImage && part.type !== 'file' && part.type !== 'input_file') {
    throw new BadParameter(param, 'unsupported_parameter', 'is not text, an image or a file. Leave it out.');
  }

  const { filename, file_data: fileData } = part.file ?? part;
  const given = isImage
    ? typeof part.image_url === 'string'
      ? part.image_url
      : part.image_url?.url
    : fileData;
  // Fetching an address would let any member reach the server's own network.
  if (!given || /^https?:/i.test(given)) {
    const why =
      'names an address or an id, which is not fetched. Send the content itself, as a data: URL in base64.';
    throw new BadParameter(param, 'unsupported_parameter', why);
  }

  const [prefix = '', mediaType = isImage ? 'image/png' : ''] = DATA_URL.exec(given) ?? [];
  const data = given.slice(prefix.length);
  if ((data === '' && isImage) || NOT_BASE64.test(data)) {
    throw new BadParameter(param, 'invalid_value', 'is not in base64. Send it as data:TYPE;base64,CONTENT.');
  }

  const content = Buffer.from(data, 'base64');
  if (content.length > MAX_ATTACHMENT_BYTES) {
    throw new Fault(
      'too-large',
      'file_too_large',
      `${param} is larger than the limit of 25 MiB. Send a smaller file.`,
    );
  }
  return { name: nameOf(filename || (isImage ? 'image' : 'file'), mediaType.toLowerCase()), content };
}

/** A file is known by its extension from here on. */
function nameOf(name: string, mediaType: string): string {
  if (/\.\w+$/.test(name) || mediaTypeOf(name) === mediaType) return name;

  // An image is told by its bytes, so any image's extension will do.
  const extension = getExtension(mediaType) ?? (mediaType.startsWith('image/') ? 'jpg' : undefined);
  return extension ? `${name}.${extension}` : name;
}
