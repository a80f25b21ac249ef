import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { MINUTE_MS } from '../../base/clock.ts';
import { Fault, messageOf } from '../../base/errors.ts';
import { packagePath } from '../../base/package.ts';
import { formatProblem } from '../../book/knowledge-formats.ts';
import { type Conversion, convert } from './convert.ts';
import { charsetOf, type Format, formatOf } from './format.ts';

const TIMEOUT_MS = 5 * MINUTE_MS;
const HEAP_MB = 1024;
const QUICK_TEXT_BYTES = 2 ** 20;

export interface Extracted {
  format: Format;
  /** One, unless the format has pages. */
  pages: string[];
}

/**
 * Gets the text out of documents, one at a time. All but short plain text are read in a thread, so that a huge or
 * malformed file cannot hold up the server, and the libraries leave its memory when the work is done.
 */
export class Extractor {
  #thread: Worker | undefined;

  constructor(private readonly signal?: AbortSignal) {}

  /** Throws a `Fault` that says why the document cannot be read. */
  async extract(bytes: Uint8Array, name: string, contentType?: string): Promise<Extracted> {
    const problem = formatProblem(name);
    if (problem) throw unreadable(problem);

    const format = formatOf(bytes, name, contentType);
    const conversion = { format, bytes, charset: charsetOf(bytes, format, contentType) };
    const isQuick = format === 'text' && bytes.length <= QUICK_TEXT_BYTES;
    const pages = await (isQuick ? convert(conversion) : this.#convertApart(conversion));

    if (format === 'pdf' && !pages.some(Boolean)) {
      throw unreadable('The PDF holds no text, as with a scan. Run it through text recognition (OCR).');
    }
    return { format, pages };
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
