import {
  type Document,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type YAMLError,
} from 'yaml';
import type * as z from 'zod';
import { type Diagnostic, Findings } from '../../book/diagnostic.ts';
import { nearest } from '../../book/nearest.ts';
import { type Case, CaseFields, Expectations, flawOf } from './case.ts';
import { slipsIn } from './slips.ts';

export interface Parsed {
  /** None if there is an error. */
  cases: Case[];
  diagnostics: Diagnostic[];
}

const QUOTE =
  'If a text holds ": " or begins with a symbol, put it in quotes. Otherwise check the indentation.';
const REMEDIES: Partial<Record<YAMLError['code'], string>> = {
  DUPLICATE_KEY: 'Give a key once, with a list such as [one, other]. A new case begins with "- ".',
  BAD_DQ_ESCAPE: "Put a text that has a backslash in 'single quotes'.",
  MISSING_CHAR: 'Close each quote and bracket, and line up the keys of a case.',
  BAD_INDENT: 'Close each bracket, and line up the keys of a case.',
};
const KEYS = { case: Object.keys(CaseFields.shape), expect: Object.keys(Expectations.shape) };

/** Reads the text of a test file. */
export function parseCases(source: string): Parsed {
  const lineCounter = new LineCounter();
  const document = parseDocument(source, { lineCounter, prettyErrors: false, merge: true });
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;

  const findings = new Findings(slipsIn(source, document, lineAt));
  const cases = findings.hasError ? [] : readCases(document, findings, lineAt);
  return { cases: findings.hasError ? [] : cases, diagnostics: findings.inOrder() };
}

function readCases(document: Document, findings: Findings, lineAt: (offset?: number) => number): Case[] {
  const refuse = (offset: number | undefined, message: string, remedy?: string): Case[] => {
    findings.add('error', lineAt(offset), message, remedy);
    return [];
  };

  // The later errors mostly follow from the first. An unknown tag, as in "say: !help", drops a part of the text.
  const [error] = [...document.errors, ...document.warnings];
  if (error?.code === 'MULTIPLE_DOCS')
    return refuse(error.pos[0], 'A second document begins here.', 'Remove this "---".');
  if (error)
    return refuse(error.pos[0], `This is not valid YAML: ${error.message}.`, REMEDIES[error.code] ?? QUOTE);

  const { contents } = document;
  if (contents === null || (isScalar(contents) && !contents.source)) return [];
  if (!isSeq(contents)) {
    return refuse(
      contents.range?.[0],
      'The file must be a list of cases.',
      'Begin each with "- name: What it shows".',
    );
  }

  keepAsTyped(document);
  let items: unknown[];
  try {
    items = document.toJS();
  } catch (error) {
    return refuse(0, `This is not valid YAML: ${(error as Error).message}.`, QUOTE);
  }

  const cases: Case[] = [];
  for (const [index, item] of items.entries()) {
    const offsetOf = (path: PropertyKey[]): number | undefined => offsetIn(contents, [index, ...path]);
    const { data, error } = CaseFields.safeParse(item);
    for (const [path, message] of problemsOf(error?.issues ?? [])) refuse(offsetOf(path), message);
    if (!data) continue;

    const read = { ...data, line: lineAt(offsetOf([])) };
    const namesake = cases.find(({ name }) => name === read.name);
    const flaw = namesake
      ? `The case on line ${namesake.line} has the same name. Give each its own.`
      : flawOf(read);
    if (flaw) refuse(offsetOf([]), flaw);
    cases.push(read);
  }
  return cases;
}

/** `contains: 1.50` means those four characters. Only inside a tool's result is a number a number. */
function keepAsTyped(document: Document): void {
  visit(document, {
    Scalar(_, node, path) {
      const [, , , field, , , result] = path;
      const isInResult = isPair(field) && String(field.key) === 'tools' && result !== undefined;
      if (!isInResult && typeof node.value !== 'symbol') node.value = node.source ?? '';
    },
  });
}

/** Where the deepest part of the path that exists is written. */
function offsetIn(node: unknown, [step, ...rest]: PropertyKey[]): number | undefined {
  const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
  const item = isSeq(node) && typeof step === 'number' ? node.items[step] : undefined;
  const start = pair?.key ?? item;
  return isNode(start) ? (offsetIn(pair ? pair.value : item, rest) ?? start.range?.[0]) : undefined;
}

/** An unknown key comes alone, since it is usually why another is missing. */
function problemsOf(issues: z.core.$ZodIssue[]): [path: PropertyKey[], message: string][] {
  const unknown = issues.flatMap((issue) =>
    issue.code === 'unrecognized_keys' ? issue.keys.map((key) => ({ key, path: issue.path })) : [],
  );
  if (unknown.length > 0) {
    return unknown.map(({ key, path }) => [
      [...path, key],
      describeUnknown(key, path.length > 0 ? 'expect' : 'case'),
    ]);
  }

  return issues.map(({ path, message }) => {
    const key = path.findLast((step) => typeof step === 'string');
    return [path, `${key === undefined ? 'A case' : `"${key}"`} ${message}`];
  });
}

function describeUnknown(key: string, place: keyof typeof KEYS): string {
  if (KEYS.expect.includes(key)) return `"${key}" is an expectation. Indent it under "expect:".`;
  if (KEYS.case.includes(key)) return `"${key}" is no expectation. Line it up with "name".`;

  const meant = nearest(key, KEYS[place]);
  const remedy = meant ? `Did you mean "${meant}"?` : `Use one of: ${KEYS[place].join(', ')}.`;
  return `"${key}" is not ${place === 'case' ? 'a key of a case' : 'an expectation'}. ${remedy}`;
}
