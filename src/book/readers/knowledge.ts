import type { KnowledgeSource } from '../definition.ts';
import { Fences } from '../fence.ts';
import { isUrl, pathFrom, unwrap, urlsIn } from '../references.ts';
import type { Effect, Place } from './reader.ts';

const BULLET = /^(?:[-*+•]|\d{1,3}[.)])\s+/;
const DOCUMENT =
  /\.(?:txt|text|md|mdx|markdown|rst|html?|pdf|docx?|odt|rtf|csv|tsv|json|ya?ml|xml|xlsx?|pptx?|epub)$/i;
const LONGEST_PATH = 1024;

export function readKnowledge(content: string, place: Place): Effect {
  const sources: KnowledgeSource[] = [];
  const prose: string[] = [];
  const fences = new Fences();
  const { dir, origin } = place.volume;

  for (const [at, line] of content.split('\n').entries()) {
    if (fences.take(line)) {
      prose.push(line);
      continue;
    }

    const item = line.trim().replace(BULLET, '');
    const urls = urlsIn(item);
    for (const url of urls) sources.push({ kind: 'url', url, ...(dir === null && { namedBy: origin }) });

    const certainty = urls.length === 0 && dir !== null ? pathCertainty(item, place) : 'no';
    if (certainty !== 'no') sources.push(sourceAt(unwrap(item), place.block.contentLine + at, place));
    if (certainty !== 'yes' && !isUrl(unwrap(item))) prose.push(line);
  }

  const text = prose.join('\n').trim();
  return (draft) => {
    for (const source of sources) draft.definition.knowledge.push(source);
    draft.say('Knowledge', text);
  };
}

/** "Price list.pdf" is a file and "It is all in prices.pdf" a sentence. With no such file, a line is both. */
function pathCertainty(item: string, { dir, shelf }: Place): 'yes' | 'maybe' | 'no' {
  const text = unwrap(item);
  if (text.length > LONGEST_PATH) return 'no';
  if (/^\.\.?[/\\]/.test(text)) return 'yes';
  if (!/[\p{L}\p{N}]/u.test(text)) return 'no';

  const isOneWord = !/\s/.test(text);
  const isBraced = item !== text && item.startsWith('{') && !/["':]/.test(text);
  const isDocument = DOCUMENT.test(text);
  if (isBraced || (isOneWord && (isDocument || /^[/~]|\/$/.test(text)))) return 'yes';

  const mayBePath = isOneWord || /\/|\.\w+$/.test(text) || item !== text;
  if (mayBePath && shelf.around.exists(pathFrom(dir, text))) return 'yes';
  return isDocument || (isOneWord && /\/[^/]*\.[a-z]\w*$/i.test(text)) ? 'maybe' : 'no';
}

function sourceAt(written: string, line: number, { dir, shelf, findings }: Place): KnowledgeSource {
  const path = pathFrom(dir, written);
  const problem = findings.hasRoom('warning') ? shelf.around.knowledgeProblem(path) : null;

  if (problem) findings.add('warning', line, problem);
  return { kind: 'path', path };
}
