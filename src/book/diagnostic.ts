export interface Diagnostic {
  severity: 'error' | 'warning' | 'info';
  /** Counted from 1. */
  line: number;
  message: string;
  suggestion?: string;
}

/** For each severity, so that no flood of warnings hides an error. */
const MOST_SHOWN = 100;

/** What was found in one book. */
export class Findings {
  readonly #all: Diagnostic[] = [];
  readonly #counts = { error: 0, warning: 0, info: 0 };

  constructor(earlier: readonly Diagnostic[] = []) {
    for (const { severity, line, message, suggestion } of earlier) {
      this.add(severity, line, message, suggestion);
    }
  }

  get hasError(): boolean {
    return this.#counts.error > 0;
  }

  /** Once this is false, it is not worth searching for a suggestion. */
  hasRoom(severity: Diagnostic['severity']): boolean {
    return this.#counts[severity] <= MOST_SHOWN;
  }

  add(severity: Diagnostic['severity'], line: number, message: string, suggestion?: string): void {
    const earlier = this.#counts[severity]++;

    if (earlier < MOST_SHOWN) this.#all.push({ severity, line, message, ...(suggestion && { suggestion }) });
    if (earlier === MOST_SHOWN) {
      this.#all.push({ severity, line, message: `Further ${severity}s are not shown.` });
    }
  }

  inOrder(): Diagnostic[] {
    return this.#all.toSorted((a, b) => a.line - b.line);
  }
}

/** The message and its suggestion as one text. */
export function explain({ message, suggestion }: Diagnostic): string {
  return suggestion ? `${message} ${suggestion}` : message;
}
