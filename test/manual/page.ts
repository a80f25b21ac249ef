import { readFileSync } from 'node:fs';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { packagePath } from '../../src/base/package.ts';

export type Step =
  | { type: 'run'; script: string; shows?: string }
  | { type: 'write'; path: string; text: string; isAdded: boolean };

const FILE_LEAD = /(Save this as|Add this to the end of) `(.+)`:$/;

/** What a page tells its reader to do, by section. A block that is no step is an error, so that none goes untried. */
export function stepsOf(page: string): Map<string, Step[]> {
  const source = readFileSync(packagePath('docs', page), 'utf8');
  const sections = new Map<string, Step[]>();
  let steps: Step[] = [];
  let heading = '';
  let before = '';

  for (const node of fromMarkdown(source).children) {
    const written = source.slice(node.position?.start.offset, node.position?.end.offset);
    if (node.type === 'heading') [heading, steps] = [written.replace(/^#+ /, ''), []];

    if (node.type === 'code') {
      const [, verb, path] = FILE_LEAD.exec(before) ?? [];
      const last = steps.at(-1);
      if (path)
        steps.push({ type: 'write', path, text: `${node.value}\n`, isAdded: verb !== 'Save this as' });
      else if (node.lang === 'sh') steps.push({ type: 'run', script: node.value });
      else if (node.lang === 'text' && last?.type === 'run') last.shows = node.value;
      else throw new Error(`${page} has a block that is no command, output or file:\n${written}`);
      sections.set(heading, steps);
    }
    before = written;
  }
  return sections;
}

/** Sample output as a pattern. `…` stands for any text, and columns may have any width. */
export function patternOf(sample: string): RegExp {
  const literal = sample.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return new RegExp(literal.replace(/\s*…[\s…]*/g, '[^]*?').replace(/\s+/g, '\\s+'));
}
