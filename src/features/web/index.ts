import * as z from 'zod';
import { pageOf } from '../../base/text.ts';
import { defineTool } from '../../core/runner/ability.ts';
import type { Feature } from '../feature.ts';

/** In characters: the most that one call gives, which is less for a small model. */
const LONGEST_PART = 20_000;

const webFetch = defineTool({
  name: 'web_fetch',
  description: 'Read a web page or a document at a URL.',
  input: z.object({ url: z.string(), offset: z.number().min(0).nullish().describe('Characters to skip') }),
  async run({ url, offset }, { door, signal, windowTokens }) {
    const { fetchText } = await import('./fetch.ts');
    const text = await fetchText(url, door, signal);

    const start = Math.floor(offset ?? 0);
    const length = Math.min(LONGEST_PART, windowTokens / 2);
    const part = pageOf(text, start, length);
    const end = start + part.length;

    // It comes first, since a result that proves too long loses its end.
    if (end < text.length) return `[There is more: read on with offset ${end} of ${text.length}.]\n${part}`;
    return text ? part : 'The page has no text. It may need JavaScript, which is not run.';
  },
});

/** `USE BROWSER` for a bare model. Every other harness brings its own web tools. */
export const web: Feature = {
  name: 'web',
  open: () => ({
    ability: {
      prepare: async ({ agent, capabilities }) =>
        agent.definition.usesWeb && capabilities.isBareModel ? { tools: [webFetch] } : {},
    },
  }),
};
