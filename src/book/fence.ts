const FENCE = /^(?:`{3,}|~{3,})/;

/** The run of backticks or tildes with which a line would open a code fence. */
export function fenceOpenedBy(line: string): string | null {
  const text = line.trimStart();
  const run = FENCE.exec(text)?.[0];
  return run && !(run.startsWith('`') && text.includes('`', run.length)) ? run : null;
}

/** Follows Markdown's code fences through a text, a line at a time. */
export class Fences {
  #open: string | null = null;

  get isOpen(): boolean {
    return this.#open !== null;
  }

  /** Takes the next line and says whether it is code, as a fence's own two lines are. */
  take(line: string): boolean {
    if (this.#open === null) {
      this.#open = fenceOpenedBy(line);
      return this.isOpen;
    }

    const text = line.trim();
    if (text.startsWith(this.#open) && FENCE.exec(text)?.[0] === text) this.#open = null;
    return true;
  }
}
