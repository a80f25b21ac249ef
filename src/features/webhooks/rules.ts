import type { JSONValue } from '@jmespath-community/jmespath';
import * as z from 'zod';
import { Fault, messageOf } from '../../base/errors.ts';
import { clip, printable, storable } from '../../base/text.ts';

type JmesPath = typeof import('@jmespath-community/jmespath');
type Node = ReturnType<JmesPath['compile']>;

const MAX_SUBJECT_CHARS = 200;

const Expression = z.string().trim().max(4000).overwrite(storable).nullish();

/** JMESPath over `{event, body}`. An empty one is none. */
export const Rules = z.object({
  when: Expression.describe('A delivery for which this is false or empty is dropped'),
  select: Expression.describe('What the agent is given in place of the body'),
  subject: Expression.describe('Deliveries with the same value share a chat of their own'),
});
export type Rules = z.infer<typeof Rules>;

export const Verdict = z.object({
  outcome: z.enum(['accepted', 'dropped', 'error']),
  reason: z.string().nullable().describe('Why it is dropped, or which expression failed on it'),
  selection: z.string().nullable().describe('What the agent is given. None for the whole body'),
  subject: z.string().nullable(),
});
export type Verdict = z.infer<typeof Verdict>;

/** What the rules make of a delivery. One on which `select` or `subject` fails still gets through. */
export async function applyRules(
  rules: Rules,
  { event, body }: { event: string | null; body: string },
): Promise<Verdict> {
  const verdict: Verdict = { outcome: 'accepted', reason: null, selection: null, subject: null };
  if (!rules.when && !rules.select && !rules.subject) return verdict;

  const { search } = await import('@jmespath-community/jmespath');
  const input = { event, body: dataOf(body) };
  const problems: string[] = [];
  const evaluate = (name: keyof Rules): JSONValue => {
    const expression = rules[name];
    try {
      return expression ? search(input, expression) : null;
    } catch (error) {
      problems.push(storable(`"${name}" failed: ${clip(messageOf(error), 300)}`));
      return null;
    }
  };

  const isWanted = !rules.when || isTrue(evaluate('when'));
  const outcome = isWanted ? 'accepted' : problems.length > 0 ? 'error' : 'dropped';
  if (outcome === 'dropped') problems.push('It does not match "when".');

  const selected = evaluate('select');
  const subject = printable(textOf(evaluate('subject')) ?? '').replace(/\s+/g, ' ');
  return {
    outcome,
    reason: problems.join('\n') || null,
    selection: textOf(selected),
    subject: clip(subject.trim(), MAX_SUBJECT_CHARS) || null,
  };
}

/** JSON's value, or else the text itself. An id too long for a number becomes a string, and so keeps its digits. */
export function dataOf(text: string): JSONValue {
  try {
    const value = JSON.parse(text);
    if (!/\d{16}/.test(text)) return value;

    return JSON.parse(
      text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
        /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token,
      ),
    );
  } catch {
    return text;
  }
}

/** As JMESPath has it: whatever is empty is false, and zero is true. */
function isTrue(value: JSONValue): boolean {
  if (typeof value === 'object') return value !== null && Object.keys(value).length > 0;
  return value !== false && value !== '';
}

function textOf(value: JSONValue): string | null {
  if (value === null) return null;
  return storable(typeof value === 'string' ? value : JSON.stringify(value));
}

/** Refuses an expression that could never work, since it would drop every delivery, or none, in silence. */
export async function checkRules(rules: Rules): Promise<void> {
  for (const name of ['when', 'select', 'subject'] as const) {
    const expression = rules[name];
    const mistake = expression && mistakeIn(expression, await import('@jmespath-community/jmespath'));
    if (mistake) throw new Fault('invalid', 'invalid_expression', `"${name}" ${mistake}`);
  }
}

function mistakeIn(expression: string, { compile, isRegistered }: JmesPath): string | undefined {
  let tree: Node;
  try {
    tree = compile(expression);
  } catch (error) {
    return `is not valid JMESPath (${clip(messageOf(error), 200)}). Write text as 'opened', and a number as \`3\`.`;
  }

  const nodes = nodesIn(tree);
  for (const node of nodes) {
    if (node.type === 'Function' && !isRegistered(node.name)) {
      return `calls ${node.name}(), which JMESPath does not have. Correct its name.`;
    }
  }

  // The parser takes "=" outside a `let` too, and the result is then always true.
  const bindings: Node[] = nodes.flatMap((node) => (node.type === 'LetExpression' ? node.bindings : []));
  if (nodes.some((node) => node.type === 'Binding' && !bindings.includes(node))) {
    return 'has a single "=", which compares nothing. Write "==".';
  }

  const stray = rootFieldsOf(tree).find((name) => name !== 'event' && name !== 'body');
  if (stray === undefined) return undefined;

  const meant = /^(true|false|null)$/.test(stray)
    ? `\`${stray}\` in backticks`
    : `body.${stray} for a field of the body, or '${stray}' in single quotes for text`;
  return `reads the field "${stray}", but a delivery has only "event" and "body". Write ${meant}.`;
}

function nodesIn(part: unknown): Node[] {
  if (typeof part !== 'object' || part === null) return [];

  const node = part as Node;
  return node.type === 'Literal' ? [] : [node, ...Object.values(part).flatMap(nodesIn)];
}

/** The fields that are looked up in the input itself, and not in a part of it. */
function rootFieldsOf(node: Node): string[] {
  switch (node.type) {
    case 'Field':
      return [node.name];
    case 'AndExpression':
    case 'OrExpression':
    case 'Comparator':
      return [node.left, node.right].flatMap(rootFieldsOf);
    case 'NotExpression':
    case 'Flatten':
      return rootFieldsOf(node.child);
    case 'Function':
    case 'MultiSelectList':
      return node.children.flatMap(rootFieldsOf);
    case 'MultiSelectHash':
      return node.children.flatMap(({ value }) => rootFieldsOf(value));
    default:
      return 'left' in node ? rootFieldsOf(node.left) : [];
  }
}
