import { paragraphs } from '../base/text.ts';
import type { ToolImage } from './contract.ts';

const IMAGES_LEFT_OUT = '[Its images are not kept in this record. Only a new call can show them.]';

/** A tool's result as it is stored. A later attempt is given this, and must not think that it has seen the images. */
export function recordOf({ text, images }: { text: string; images?: ToolImage[] }): string {
  return images?.length ? paragraphs(text, IMAGES_LEFT_OUT) : text;
}
