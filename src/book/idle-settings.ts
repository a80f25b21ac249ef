import type { Definition, HarnessName } from './definition.ts';
import type { Findings } from './diagnostic.ts';
import type { Keyword } from './keywords.ts';
import type { Book } from './parse.ts';

/** These run the book's own program, which asks Retinue for no approval. */
const PROGRAMS: HarnessName[] = ['command', 'langgraph'];
const SEARCHES: Keyword[] = ['USE SEARCH ENGINE', 'USE DEEPSEARCH'];

/** Reports the settings that the harnesses which the book names cannot honour. */
export function reportIdleSettings(definition: Definition, book: Book, findings: Findings): void {
  const names = definition.harnesses.map(({ name }) => name);
  const [first] = names;
  if (!first) return;

  const { model, permissions } = definition;
  const program = names.find((name) => PROGRAMS.includes(name));
  // An inherited setting has no line here, so the harness's stands for it.
  const lineOf = (...keywords: Keyword[]): number =>
    (
      book.blocks.findLast(({ keyword }) => keyword && keywords.includes(keyword)) ??
      book.blocks.find(({ keyword }) => keyword === 'HARNESS')
    )?.line ?? book.nameLine;

  if (definition.usesWeb && (first === program || (first === 'api' && !model.hasTools))) {
    findings.add(
      'warning',
      lineOf('USE BROWSER', ...SEARCHES),
      `The ${first} harness has no web tools to allow, so USE BROWSER and the like do nothing.`,
      first === 'api' ? 'Remove the line, or "tools=off".' : 'Remove the line.',
    );
  }
  if (
    first === 'api' &&
    model.hasTools &&
    book.blocks.some(({ keyword }) => keyword && SEARCHES.includes(keyword))
  ) {
    const message = 'The api harness can fetch a page by its address, but cannot search the web.';
    findings.add(
      'warning',
      lineOf(...SEARCHES),
      message,
      'Connect a search tool with USE MCP, or write USE BROWSER.',
    );
  }
  if (program && (permissions === 'read-only' || permissions === 'ask')) {
    const message = `The ${program} harness never asks for approval, so PERMISSIONS does not hold its program back.`;
    findings.add(
      'warning',
      lineOf('PERMISSIONS'),
      message,
      'Limit the program itself, or choose another HARNESS.',
    );
  }
  if (first === 'api') return;

  const remedy = 'Write "HARNESS api", or remove it.';
  if (!model.hasTools) {
    const message = `"tools=off" works only on the api harness, so ${first} would keep its tools.`;
    findings.add('error', lineOf('MODEL'), message, remedy);
  }
  if (model.temperature !== null) {
    findings.add('warning', lineOf('MODEL'), `The ${first} harness takes no temperature.`, remedy);
  }
}
