import { CatchBoundary } from '@tanstack/react-router';
import { createContext, memo, type ReactNode, use, useDeferredValue } from 'react';
import ReactMarkdown, { type Components, defaultUrlTransform } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import type { FileView } from '../../../src/api.ts';
import { apiUrl } from '../api/client.ts';
import { blocksOf } from './blocks.ts';
import { Citation, remarkCitations } from './citation.tsx';
import { Code } from './code.tsx';
import { remarkOutline } from './outline.ts';

/** Parsing more would freeze the page, so a longer text is shown as it is. */
const PARSED_CHARS = 100_000;
/** As a model writes when it is stuck. They take the parser quadratic time. */
const RUNAWAY = /\[{100}|(> ?){100}/;
const PLUGINS = [remarkGfm, remarkCitations, remarkOutline];

/** Any other address would lead into this app, or run something. */
const OUTSIDE = /^(https?:\/\/|mailto:)/i;

function OutsideLink({ href = '', children }: { href?: string; children: ReactNode }): ReactNode {
  if (!OUTSIDE.test(href)) return <FileLink href={href}>{children}</FileLink>;

  return (
    <a href={href} title={href} target="_blank" rel="noreferrer" className="link">
      {children}
    </a>
  );
}

const FilesContext = createContext<FileView[] | undefined>(undefined);

/** A link into the workspace leads to the reply's own copy of that file, if it has just one of that name. */
function FileLink({ href, children }: { href: string; children: ReactNode }): ReactNode {
  const wanted = nameIn(href);
  const [file, another] = use(FilesContext)?.filter(({ name }) => name === wanted) ?? [];
  if (!file || another) return <span title={href}>{children}</span>;

  return (
    <a href={apiUrl(`files/${file.id}`)} download title={`Download ${file.name}`} className="link">
      {children}
    </a>
  );
}

function nameIn(href: string): string {
  const name =
    href
      .replace(/(#.*|(:\d+){1,2})$/, '')
      .split('/')
      .at(-1) ?? '';
  try {
    return decodeURIComponent(name);
  } catch {
    return name;
  }
}

/** Models put these schemes before a path. */
function urlOf(given: string): string {
  return defaultUrlTransform(given.replace(/^(file:\/\/|sandbox:)/, ''));
}

const COMPONENTS: Components = {
  a: ({ href, children }) => <OutsideLink href={href}>{children}</OutsideLink>,
  // Loading it would let a model send whatever it has read to any address, with no click.
  img: ({ src, alt }) => <OutsideLink href={src}>Image: {alt || src}</OutsideLink>,
  cite: ({ children }) => <Citation text={String(children)} />,
  input: ({ checked }) => (
    <input type="checkbox" aria-label={checked ? 'Done' : 'To do'} checked={checked} disabled />
  ),

  // The empty corner of a table heads nothing.
  th: ({ children, style }) => (children ? <th style={style}>{children}</th> : <td />),
  table: ({ children }) => (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be within reach of the keyboard
    <div tabIndex={0} className="table-frame overflow-x-auto rounded-xl border">
      <table>{children}</table>
    </div>
  ),

  pre({ node }) {
    const [code] = node?.children ?? [];
    if (code?.type !== 'element') return null;

    const text = code.children.map((child) => (child.type === 'text' ? child.value : '')).join('');
    const language = String(code.properties.className).match(/^language-(.+)/)?.[1];
    return <Code text={text.replace(/\n$/, '')} language={language} />;
  },
};

const Parsed = memo(function Parsed({ text }: { text: string }): ReactNode {
  const plain = <p className="whitespace-pre-wrap">{text}</p>;
  if (text.length > PARSED_CHARS || RUNAWAY.test(text)) return plain;

  // Nesting deep enough overflows the parser's stack.
  return (
    <CatchBoundary getResetKey={() => text} errorComponent={() => plain}>
      <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS} urlTransform={urlOf}>
        {text}
      </ReactMarkdown>
    </CatchBoundary>
  );
});

interface MarkdownProps {
  text: string;
  isStreaming?: boolean;
  /** Those of the message, which its links may lead to. */
  files?: FileView[];
}

/** HTML in the text stays text. While it streams, only its last block is parsed again. */
export function Markdown({ text, isStreaming, files }: MarkdownProps): ReactNode {
  const shown = useDeferredValue(text);

  return (
    <div dir="auto" className="prose">
      <FilesContext value={files}>
        {(isStreaming ? blocksOf(shown) : [shown]).map((block, index) => (
          <Parsed key={index} text={block} />
        ))}
      </FilesContext>
    </div>
  );
}
