import { Fault } from '../../base/errors.ts';
import type { Definition } from '../../book/definition.ts';
import { explain } from '../../book/diagnostic.ts';
import type { LibraryEntry } from '../../core/agents/library.ts';

export interface Role {
  path: string;
  definition: Definition;
}

/** The agent under test, and every teammate that it can reach. */
export type Cast = [tested: Role, ...teammates: Role[]];

/** `when` completes "It has an error". */
export function goodBook({ path, definition, diagnostics }: LibraryEntry, when = ''): Role {
  if (definition) return { path, definition };

  const error = diagnostics.find(({ severity }) => severity === 'error');
  const message = `${path}:${error?.line ?? 1}: The book has an error${when}, so it cannot be tested. ${error ? explain(error) : ''}`;
  throw new Fault('invalid', 'invalid_book', message);
}

export function castOf(tested: Role, books: (LibraryEntry | Role)[]): Cast {
  const cast: Cast = [harmless(tested)];
  // The loop also visits the teammates that it adds.
  for (const { definition } of cast) {
    for (const { slug } of definition.team) {
      if (cast.some((role) => role.definition.slug === slug)) continue;

      const book = books.find((other) => ('slug' in other ? other.slug : other.definition.slug) === slug);
      if (book) cast.push(harmless('diagnostics' in book ? goodBook(book) : book));
    }
  }
  return cast;
}

/** Less all that would reach past a scratch folder. */
function harmless({ path, definition }: Role): Role {
  const isFull = definition.permissions === 'full';
  return {
    path,
    definition: {
      ...definition,
      notify: [],
      channels: [],
      projects: definition.projects.map(({ publish: _, ...project }) => project),
      folders: definition.folders.map((folder) => ({ ...folder, isWritable: false })),
      permissions: isFull ? 'workspace' : definition.permissions,
      // These are only recorded, so they need not be refused.
      allowedTools: isFull ? ['*'] : definition.allowedTools,
      // A fallback's pass would say nothing of the model that the book names.
      harnesses: definition.harnesses.slice(0, 1),
    },
  };
}
