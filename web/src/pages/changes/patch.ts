export interface Line {
  /** A note is the heading of a hunk, or something that git says of the file. */
  kind: 'added' | 'removed' | 'kept' | 'note';
  text: string;
  side: 'old' | 'new';
  /** On its side. A note has 0. */
  number: number;
}

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
/** All that a file's heading does not say already: what is executable, a link or a submodule. */
const MODE = /^(old mode|new mode|new file mode (?!100644))/;

export function linesOf(patch: string): Line[] {
  const lines: Line[] = [];
  let next: { old: number; new: number } | undefined;

  for (const row of patch.replace(/\r?\n$/, '').split(/\r?\n/)) {
    const hunk = HUNK.exec(row);
    const text = row.slice(1);
    if (hunk) next = { old: Number(hunk[1]), new: Number(hunk[2]) };
    else if (row.startsWith('diff --git ')) next = undefined;

    if (hunk || row.startsWith('\\') || MODE.test(row)) {
      lines.push({ kind: 'note', text: row, side: 'new', number: 0 });
    } else if (next && row.startsWith('-')) {
      lines.push({ kind: 'removed', text, side: 'old', number: next.old++ });
    } else if (next && row.startsWith('+')) {
      lines.push({ kind: 'added', text, side: 'new', number: next.new++ });
    } else if (next) {
      next.old++;
      lines.push({ kind: 'kept', text, side: 'new', number: next.new++ });
    }
  }
  return lines;
}
