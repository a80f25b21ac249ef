import { count } from '../base/text.ts';
import { type Reading, readClauses } from './clauses.ts';
import type { Definition } from './definition.ts';
import { type Diagnostic, Findings } from './diagnostic.ts';
import { Draft } from './draft.ts';
import { reportIdleSettings } from './idle-settings.ts';
import { Lineage, type Sources } from './lineage.ts';
import { DEFAULT_PARENT, Links } from './links.ts';
import type { Shelf, Volume } from './shelf.ts';
import { reportIdlePatterns } from './tool-patterns.ts';

export interface Compiled {
  /** `null` if the book has an error. */
  definition: Definition | null;
  diagnostics: Diagnostic[];
}

const MOST_CLASHES_NAMED = 5;
const MAX_SCHEDULES = 20;
const MAX_SOURCES = 1000;

/** Turns the books of one shelf into definitions, reading each book once. */
export class Compiler implements Sources {
  readonly #readings = new Map<Volume, Reading>();
  readonly #links: Links;
  readonly #adam: Volume | undefined;
  /** The default parent and all that it builds on, none of which can descend from it. */
  readonly #aboveAdam: ReadonlySet<string> = new Set();

  constructor(private readonly shelf: Shelf) {
    this.#links = new Links(shelf);

    const adam = shelf.find(DEFAULT_PARENT);
    if (adam) this.#aboveAdam = new Lineage(adam, this, new Findings()).origins;
    this.#adam = adam;
  }

  compile(volume: Volume): Compiled {
    const { name, slug, diagnostics } = volume.book;
    if (name === null || slug === null) return { definition: null, diagnostics };

    const findings = new Findings(this.read(volume).findings.inOrder());
    this.#reportClashes(volume, findings);

    const lineage = new Lineage(volume, this, findings);
    if (findings.hasError) return { definition: null, diagnostics: findings.inOrder() };

    const draft = new Draft(name, slug);
    for (const apply of lineage.effects()) apply(draft);

    const definition = draft.finish();
    reportExcess(definition, volume, findings);
    reportIdleSettings(definition, volume.book, findings);
    reportIdlePatterns(definition, volume.book, findings);
    warnOfStalling(definition, findings);
    return { definition: findings.hasError ? null : definition, diagnostics: findings.inOrder() };
  }

  read(volume: Volume): Reading {
    const reading = this.#readings.get(volume) ?? readClauses(volume, this.shelf, this.#links);
    this.#readings.set(volume, reading);
    return reading;
  }

  defaultParent(volume: Volume): Volume | undefined {
    return this.#aboveAdam.has(volume.origin) ? undefined : this.#adam;
  }

  #reportClashes(volume: Volume, findings: Findings): void {
    for (const { what, line, volumes } of this.shelf.clashes(volume)) {
      const files = volumes.slice(0, MOST_CLASHES_NAMED).map(({ origin }) => origin);
      const more = volumes.length > files.length ? ' and more' : '';

      findings.add(
        'error',
        line,
        `Duplicate ${what} in ${files.join(', ')}${more}.`,
        `Give each book its own ${what}.`,
      );
    }
  }
}

function reportExcess({ schedules, knowledge }: Definition, { book }: Volume, findings: Findings): void {
  const extra = schedules[MAX_SCHEDULES];
  if (extra) {
    const message = `An agent has at most ${MAX_SCHEDULES} plans, and this SCHEDULE is one more.`;
    findings.add('error', extra.line, message, 'Merge some, or move them to another agent.');
  }

  if (knowledge.length > MAX_SOURCES) {
    const message = `This agent has more than the limit of ${count(MAX_SOURCES, 'source')} of knowledge.`;
    findings.add('error', book.nameLine, message, 'Put the files in a folder, and name that.');
  }
}

/** Nobody is there to approve what a wake-up asks for. */
function warnOfStalling(
  { schedules, permissions, allowedCommands, harnesses }: Definition,
  findings: Findings,
): void {
  const [first] = schedules;
  const neverAsks =
    harnesses.length > 0 && harnesses.every(({ name }) => name === 'command' || name === 'langgraph');
  if (!first || neverAsks) return;

  const hasShell = harnesses.length === 0 || harnesses.some(({ name }) => name !== 'api');
  if (permissions === 'ask') {
    const message =
      'With PERMISSIONS ask, a wake-up stalls at each change or command until an admin approves it.';
    findings.add(
      'warning',
      first.line,
      message,
      'Use PERMISSIONS workspace, and ALLOW the commands it needs.',
    );
  } else if (permissions === 'workspace' && hasShell && allowedCommands.length === 0) {
    const message = 'With no sandbox, a wake-up stalls at its first command until an admin approves it.';
    findings.add('info', first.line, message, 'ALLOW the commands it needs, as in "ALLOW npm test".');
  }
}
