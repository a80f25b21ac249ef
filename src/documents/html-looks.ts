import { Parser } from 'htmlparser2';
import { type Look, tagged } from './marks.ts';

const STRIKING = new Set(['del', 's', 'strike']);
const STRIKING_STYLE = /text-decoration(?:-line)?\s*:[^;:]*line-through/i;
const RAISING_STYLE = /vertical-align\s*:\s*super/i;
/** An entity for a space, which is no more to be tagged than a space is. */
const BLANK = /^(?:\s|&nbsp;)*$/;

/** The same HTML, with the text tagged that an element or its `style` raises or strikes out. */
export function withLooksTagged(html: string): string {
  const looks: Look[] = [];
  let result = '';
  let copied = 0;

  const parser: Parser = new Parser(
    {
      onopentag(name, { style = '' }) {
        const outer = looks.at(-1);
        looks.push({
          isRaised: outer?.isRaised || name === 'sup' || RAISING_STYLE.test(style),
          isStruck: outer?.isStruck || STRIKING.has(name) || STRIKING_STYLE.test(style),
        });
      },
      onclosetag: () => void looks.pop(),
      ontext(text) {
        const shown = tagged(text, looks.at(-1) ?? {});
        if (shown === text || BLANK.test(text)) return;

        const end = parser.endIndex + 1;
        result += html.slice(copied, end - text.length) + shown;
        copied = end;
      },
    },
    { decodeEntities: false },
  );
  parser.end(html);
  return result + html.slice(copied);
}
