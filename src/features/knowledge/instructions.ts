import { paragraphs } from '../../base/text.ts';
import type { Definition, KnowledgeSource } from '../../book/definition.ts';
import { nameOf } from './names.ts';
import { labelOf } from './source.ts';

/** In characters: the most that one source, and all together, may add to the instructions. */
export const SMALL_SOURCE = 8000;
const SMALL_IN_ALL = 16_000;
const MOST_SOURCES_NAMED = 30;
/** The web app opens what is cited in this form. */
const CITATION = '[Source: NAME] or [Source: NAME, page N]';

interface Known {
  source: KnowledgeSource;
  smallText: string | null;
}

/** A source as the instructions would hold it, or `null` if it is empty or too large for them. */
export function smallTextOf(documents: { name: string; text: string }[]): string | null {
  const whole = paragraphs(...documents.map(({ name, text }) => text && `## Document: ${name}\n\n${text}`));
  return whole && whole.length <= SMALL_SOURCE ? whole : null;
}

/** The sources that go into the instructions whole, in the book's order while there is room, and the rest. */
export function divide<T extends Known>(
  windowTokens: number | null,
  sources: T[],
): { told: T[]; searched: T[] } {
  let room = roomIn(windowTokens, SMALL_IN_ALL);
  const told: T[] = [];
  const searched: T[] = [];

  for (const known of sources) {
    const length = known.smallText?.length ?? Number.POSITIVE_INFINITY;
    (length <= room ? told : searched).push(known);
    if (length <= room) room -= length;
  }
  return { told, searched };
}

/** Up to `most` characters, but no more than about an eighth of a small model's context. */
export function roomIn(windowTokens: number | null, most: number): number {
  return Math.min(most, (windowTokens ?? Number.POSITIVE_INFINITY) / 2);
}

/** What an agent's sources add to its instructions. */
export function knowledgeInstructions(
  definition: Definition,
  sources: Known[],
  windowTokens = definition.model.contextTokens,
): string {
  const { told, searched } = divide(windowTokens, sources);

  const names = searched.map(({ source }) => (source.kind === 'path' ? nameOf(source) : labelOf(source)));
  const others = names.splice(MOST_SOURCES_NAMED).length;
  const list = [...names, ...(others ? [`${others} more`] : [])].map((name) => `- ${name}`).join('\n');

  const how = definition.model.hasTools
    ? 'Before you answer what these sources may cover, search them with the knowledge_search tool, or read their ' +
      'copies in the knowledge/ folder of your workspace.'
    : 'Passages from these sources come with each message that they may bear on.';

  return paragraphs(
    ...told.map(({ smallText }) => smallText),
    told.length > 0 && !list && `To name one of these documents as a source, write ${CITATION}.`,
    list && `## Further knowledge\n\n${how} Say which source you used, as ${CITATION}.\n\n${list}`,
  );
}
