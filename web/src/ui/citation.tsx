import { createContext, type ReactNode, use } from 'react';
import { type Cited, citedIn } from './cited.ts';

/** Opens a source. Where nothing provides it, a citation is plain text. */
export const CitationContext = createContext<((cited: Cited) => void) | undefined>(undefined);

/** As agents are asked to write it, `[Source: leave.pdf, page 3]`, or in round brackets. */
const CITATION = /(?<=\[Sources?: )([^\]\n]{1,600})(?=\])|(?<=\(Sources?: )([^)\n]{1,600})(?=\))/i;
const LONGEST_CLAIM = 500;

interface Node {
  type: string;
  value?: string;
  children?: Node[];
  data?: { hName: string };
}

/** A remark plug-in that makes a `cite` element of each source in a citation. */
export function remarkCitations(): (tree: Node) => void {
  return function mark(parent): void {
    if (!parent.children || parent.type === 'link') return;

    for (const child of parent.children) mark(child);
    parent.children = parent.children.flatMap((child) =>
      child.type === 'text' ? split(child.value ?? '') : child,
    );
  };
}

function split(text: string): Node[] {
  const plain = (value: string): Node => ({ type: 'text', value });
  const cite = (value: string): Node => ({
    type: 'emphasis',
    data: { hName: 'cite' },
    children: [plain(value)],
  });

  // Between each two pieces of prose stand the pattern's two groups, of which one has matched.
  return text.split(CITATION).flatMap((part: string | undefined, at) => {
    if (!part) return [];
    return at % 3 === 0
      ? plain(part)
      : part.split(/(; (?:Source: )?)/).map((it, place) => (place % 2 ? plain(it) : cite(it)));
  });
}

export function Citation({ text }: { text: string }): ReactNode {
  const open = use(CitationContext);
  if (!open) return text;

  return (
    <button
      type="button"
      className="link wrap-anywhere text-left"
      onClick={({ currentTarget }) => open({ ...citedIn(text), near: claimAt(currentTarget) })}
    >
      {text}
    </button>
  );
}

/** The paragraph that holds the citation or, where it stands alone, the one before. */
function claimAt(citation: Element): string {
  const block = citation.closest('p, li, tr');
  const wordsOf = (element: Element | null | undefined): string =>
    element?.textContent?.replace(/[[(]Sources?: [^\]\n]*[\])]/gi, '').trim() ?? '';

  return (wordsOf(block) || wordsOf(block?.previousElementSibling))
    .slice(-LONGEST_CLAIM)
    .replace(/^\p{Surrogate}/u, '');
}
