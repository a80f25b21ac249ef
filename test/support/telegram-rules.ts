// What the Bot API documents of a message, in the words with which Telegram refuses one.

export interface Entity {
  type: string;
  offset: number;
  length: number;
  url?: string;
}

export interface Keyboard {
  inline_keyboard: { text: string; callback_data: string }[][];
}

export const MB = 2 ** 20;

const TYPES = ['bold', 'italic', 'strikethrough', 'code', 'pre', 'text_link', 'blockquote'];

export function faultInText(text: string, entities: Entity[], keyboard?: Keyboard): string | undefined {
  if (text.trim() === '') return 'message text is empty';
  if (text.length > 4096) return 'message is too long';
  if (/\p{Surrogate}/u.test(text)) return 'text must be encoded in UTF-8';

  const data = keyboard?.inline_keyboard.flat().map(({ callback_data }) => Buffer.byteLength(callback_data));
  if (data?.some((bytes) => bytes < 1 || bytes > 64)) return 'BUTTON_DATA_INVALID';

  for (const entity of entities) {
    const { type, offset, length, url = '' } = entity;
    if (!TYPES.includes(type)) return "can't parse MessageEntity: Unsupported type specified";
    if (offset < 0 || length < 1 || offset + length > text.length) return 'ENTITY_BOUNDS_INVALID';
    if (type === 'text_link' && !/^https?:\/\/[^/]+\.[a-z]/.test(url)) {
      return `entity URL '${url}' is invalid: Wrong HTTP URL`;
    }

    const overlapping = entities.filter(
      (other) => other !== entity && other.offset < offset + length && offset < other.offset + other.length,
    );
    if (isCode(entity) && overlapping.some((other) => other.type !== 'blockquote')) {
      return "can't parse entities: code cannot be combined with other entities";
    }
  }
  return undefined;
}

/** The mentions and commands that Telegram would find by itself. It ignores the entities after the hundredth. */
export function liveWordsIn(text: string, entities: Entity[]): string[] {
  const code = entities.slice(0, 100).filter(isCode);
  return [...text.matchAll(/(?<!\w)@\w+|(?<![\w/<>])\/\w+(?![\w/])/g)]
    .filter(({ index }) => !code.some(({ offset, length }) => index >= offset && index < offset + length))
    .map(([word]) => word);
}

function isCode({ type }: Entity): boolean {
  return type === 'code' || type === 'pre';
}
