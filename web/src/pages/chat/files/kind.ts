import type { FileView } from '../../../../../src/api.ts';

type Kind = 'image' | 'drawing' | 'pdf' | 'table' | 'document' | 'text' | 'other';

const KINDS: [Kind, RegExp][] = [
  ['image', /\.(png|jpe?g|gif|webp|avif)$/i],
  ['drawing', /\.svg$/i],
  ['pdf', /\.pdf$/i],
  ['table', /\.([ct]sv|xlsx)$/i],
  ['document', /\.(docx|pptx)$/i],
  ['text', /\.(md|log|json|ya?ml|toml|ini|xml|sql|sh|py|[jt]sx?|go|rs|java|rb|c|h|cpp|diff|patch|book)$/i],
];

export function kindOf({ name, mediaType }: FileView): Kind {
  return (
    KINDS.find(([, pattern]) => pattern.test(name))?.[0] ?? (mediaType.startsWith('text/') ? 'text' : 'other')
  );
}

export function isPicture(file: FileView): boolean {
  return kindOf(file) === 'image' || kindOf(file) === 'drawing';
}
