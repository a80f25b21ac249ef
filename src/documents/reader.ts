import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { MINUTE_MS } from '../base/clock.ts';
import { Fault, messageOf } from '../base/errors.ts';
import { packagePath } from '../base/package.ts';
import { formatProblem } from '../book/knowledge-formats.ts';
import { type Conversion, convert } from './convert.ts';
import { charsetOf, type Format, formatOf } from './format.ts';
import { textlessProblem } from './textless.ts';

const TIMEOUT_MS = 5 * MINUTE_MS;
const HEAP_MB = 1024;
const QUICK_TEXT_BYTES = 2 ** 20;
const NO_TEXT = '(This page has no text. It may be blank, a picture or a scan.)';

export interface Reading {
  format: Format;
  /** One, unless the format has pages, sheets or slides. */
  pages: string[];
}

/** What is known of a document beside its name. */
interface Hints {
  contentType?: string | undefined;
  /** Of plain text, CSV or HTML. It overrules what the document or its server declares. */
  encoding?: string | undefined;
  /** Where a web page came from, which its links start from. */
  url?: string;
}

/** The text of one document, with its pages marked. Throws a `Fault` that says why it cannot be read. */
export async function readDocument(
  bytes: Uint8Array,
  name: string,
  { signal, ...hints }: Hints & { signal?: AbortSignal } = {},
): Promise<string> {
  const reader = new DocumentReader(signal);
  const { pages } = await reader.read(bytes, name, hints).finally(() => reader.close());

  return pages.map((text, at) => (pages.length > 1 ? `[Page ${at + 1}]\n${text}` : text)).join('\n\n');
}

/**
 * Gets the text out of documents, one at a time. All but short plain text are read in a thread, so that a huge or
 * malformed file cannot hold up the server, and the libraries leave its memory when the work is done.
 */
export class DocumentReader {
  #thread: Worker | undefined;

  constructor(private readonly signal?: AbortSignal) {}

  /** Throws a `Fault` that says why the document cannot be read. */
  async read(bytes: Uint8Array, name: string, { contentType, encoding, url }: Hints = {}): Promise<Reading> {
    const problem = formatProblem(name);
    if (problem) throw unreadable(problem);

    const format = formatOf(bytes, name, contentType);
    const conversion = { format, bytes, url, charset: encoding ?? charsetOf(bytes, format, contentType) };
    const isQuick = format === 'text' && bytes.length <= QUICK_TEXT_BYTES;
    const pages = await (isQuick ? convert(conversion) : this.#convertApart(conversion));

    const lack = textlessProblem(format, pages);
    if (lack) throw unreadable(lack);

    return { format, pages: format === 'pdf' ? pages.map((text) => text || NO_TEXT) : pages };
  }

  async close(): Promise<void> {
    const thread = this.#thread;
    this.#thread = undefined;
    await thread?.terminate();
  }

  async #convertApart(conversion: Conversion): Promise<string[]> {
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    const signal = this.signal ? AbortSignal.any([this.signal, timeout]) : timeout;
    this.#thread ??= startThread();
    this.#thread.postMessage(conversion);

    const [answer]: ({ pages: string[] } | { problem: string })[] = await once(this.#thread, 'message', {
      signal,
    }).catch(async (error) => {
      await this.close();
      this.signal?.throwIfAborted();

      const cause = timeout.aborted ? `it took over ${TIMEOUT_MS / MINUTE_MS} minutes` : messageOf(error);
      return [{ problem: `Reading it was stopped: ${cause}. Split it, or save it as text.` }];
    });

    if (answer && 'pages' in answer) return answer.pages;
    throw unreadable(answer?.problem ?? '');
  }
}

function startThread(): Worker {
  const thread = new Worker(packagePath('dist/extractor.js'), {
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
    // The libraries' warnings must not end up in the output of `retinue check --json`.
    stdout: true,
    stderr: true,
  });
  thread.stdout.resume();
  thread.stderr.resume();

  // Between documents nobody awaits the thread, and an error with no listener would end the process.
  return thread.on('error', () => {});
}

function unreadable(message: string): Fault {
  return new Fault('invalid', 'unreadable_document', message);
}
