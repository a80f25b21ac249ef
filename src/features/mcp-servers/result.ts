import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult } from '@modelcontextprotocol/client';
import type { ToolImage } from '../../harness/contract.ts';

/** What every model that sees images takes. For any other, or a larger one, it refuses the whole request. */
const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp)$/;
const MAX_IMAGE_CHARS = 5 * 2 ** 20;

/** All of a result that a model can read, with a word in place of what it cannot. */
export function readResult({ content = [], structuredContent }: CallToolResult): {
  text: string;
  images: ToolImage[];
} {
  const images: ToolImage[] = [];

  const showBinary = (mediaType = 'unknown', data = ''): string => {
    if (!IMAGE_TYPE.test(mediaType)) return `[Content of the type ${mediaType} is left out.]`;
    if (data.length > MAX_IMAGE_CHARS) return '[An image of over 5 MB is left out.]';

    images.push({ mediaType, data });
    return `[Image ${images.length}, ${mediaType}]`;
  };

  const texts = content.map((part) => {
    switch (part.type) {
      case 'text':
        return part.text;
      case 'resource_link':
        return [`${part.name}: ${part.uri}`, part.description].filter(Boolean).join(' - ');
      case 'resource':
        return 'text' in part.resource
          ? part.resource.text
          : showBinary(part.resource.mimeType, part.resource.blob);
      default:
        return showBinary(part.mimeType, part.data);
    }
  });

  if (structuredContent !== undefined && !texts.some((text) => saysTheSame(text, structuredContent))) {
    texts.push(JSON.stringify(structuredContent));
  }
  return { text: texts.join('\n') || '[The tool returned nothing.]', images };
}

/** Servers are asked to repeat their data as text, and Python's library wraps a plain value in `result`. */
function saysTheSame(text: string, data: unknown): boolean {
  const values: unknown[] = [text];
  try {
    values.push(JSON.parse(text));
  } catch {
    // It is prose.
  }
  return values.some((value) => isDeepStrictEqual(value, data) || isDeepStrictEqual({ result: value }, data));
}
