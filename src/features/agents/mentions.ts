import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import type { Diagnostic } from '../../book/diagnostic.ts';
import {
  type IsMeant,
  mentionsIn,
  withMentionsRenamed,
  withoutTeammate,
  withParentCopied,
} from '../../book/mentions.ts';
import { parse } from '../../book/parse.ts';
import { pathFrom } from '../../book/references.ts';
import { slugInUrl } from '../../book/shelf.ts';
import { nameKey } from '../../book/slug.ts';
import type { Agent } from '../../core/agents/agents.ts';
import { isOwnUrl, type LibraryEntry, loadLibrary } from '../../core/agents/library.ts';
import { slugsOf } from '../../core/agents/versions.ts';
import type { Core } from '../../core/core.ts';
import { BookFiles } from './book-files.ts';

export const MentionView = z.object({
  path: z.string(),
  line: z.int(),
  keyword: z.string().describe('TEAM, FROM, IMPORT or DELETE'),
  text: z.string(),
  by: z.enum(['name', 'former-name', 'path-or-id']).describe('What it calls the agent'),
});
export type MentionView = z.infer<typeof MentionView>;

export const Mending = z.object({
  mended: z.array(z.string()).describe('The books that were edited'),
  left: z.array(z.string()).describe('Those that need an edit by hand'),
});
export type Mending = z.infer<typeof Mending>;

type Other = LibraryEntry & { source: string };
type By = MentionView['by'];

/** The places where other books refer to one agent. */
export class Mentions {
  private constructor(
    private readonly core: Core,
    private readonly agent: Agent,
    private readonly others: Other[],
    private readonly formerKeys: Set<string>,
  ) {}

  static async of(core: Core, agent: Agent): Promise<Mentions> {
    const { entries } = await loadLibrary(core.bookshelf.options);
    const others = entries.filter((it): it is Other => it.source !== null && it.path !== agent.path);

    // A name that another book has taken since now means that book.
    const taken = new Set(entries.map(({ slug }) => nameKey(slug ?? '')));
    const keys = (await slugsOf(core.db, agent.id)).map(nameKey);
    const former = keys.filter((key) => !taken.has(key) && key !== nameKey(agent.name));
    return new Mentions(core, agent, others, new Set(former));
  }

  list(): MentionView[] {
    return this.others.flatMap(({ path, source }) =>
      MentionView.shape.by.options.flatMap((by) =>
        mentionsIn(source, this.#meaning(path, by)).map((mention) => ({ path, ...mention, by })),
      ),
    );
  }

  /** Has them call it by `name`. */
  rename(name: string): Mending {
    const written = /[{}]/.test(name) ? nameKey(name) : name;
    const stale: By[] = name === this.agent.name ? ['former-name'] : ['name', 'former-name'];

    return this.#save(
      this.others.map(({ path, source }) => [
        path,
        withMentionsRenamed(source, this.#meaning(path, ...stale), written),
      ]),
    );
  }

  /** Has them do without it. A book that builds on it gets a copy of its text, if that means exactly the same. */
  async drop(text: string): Promise<Mending> {
    const edits: [string, string][] = [];
    const left: string[] = [];

    for (const { path, source, definition } of this.others) {
      const isMeant = this.#meaning(path, ...MentionView.shape.by.options);
      let edited = withParentCopied(source, isMeant, text);

      if (edited !== source) {
        const drafts = new Map([[path, edited]]);
        const { entries } = await loadLibrary({ ...this.core.bookshelf.options, drafts });
        const copied = entries.find((it) => it.path === path)?.definition;
        if (!copied || !isDeepStrictEqual(copied, definition)) edited = source;
      }
      edited = withoutTeammate(edited, isMeant, this.agent.name);
      edits.push([path, edited]);
      if (mentionsIn(edited, isMeant).some(({ keyword }) => keyword !== 'DELETE')) left.push(path);
    }

    const saved = this.#save(edits);
    return { mended: saved.mended, left: [...new Set([...left, ...saved.left])] };
  }

  #meaning(path: string, ...ways: By[]): IsMeant {
    const { agent, core, formerKeys } = this;

    return (reference) => {
      const name =
        reference.kind === 'name'
          ? reference.name
          : slugInUrl(reference.url, (url) => isOwnUrl(url, core.bookshelf.options.publicUrl));
      if (!name) return false;

      if (pathFrom(posix.dirname(path), name) === agent.path) return ways.includes('path-or-id');
      if (nameKey(name) === nameKey(agent.name)) return ways.includes('name');
      if (name.toLowerCase() === agent.definition.id?.toLowerCase()) return ways.includes('path-or-id');
      return formerKeys.has(nameKey(name)) && ways.includes('former-name');
    };
  }

  /** A book that has changed since it was read, or cannot be written, is left. */
  #save(edits: [path: string, edited: string][]): Mending {
    const files = new BookFiles(this.core.bookshelf.options.projectDir);
    const before = new Map(this.others.map(({ path, source }) => [path, source]));
    const mending: Mending = { mended: [], left: [] };

    for (const [path, edited] of edits) {
      if (edited === before.get(path)) continue;
      try {
        const { source, revision } = files.read(path);
        const isAsRead = source === before.get(path);
        if (isAsRead) files.save(path, edited, revision);
        mending[isAsRead ? 'mended' : 'left'].push(path);
      } catch (error) {
        if (!(error instanceof Fault)) throw error;
        mending.left.push(path);
      }
    }
    return mending;
  }
}

/** Warns of a new name in unsaved text while other books go by the old one. */
export async function renameWarnings(
  core: Core,
  { path, slug, source }: LibraryEntry,
): Promise<Diagnostic[]> {
  const agent = core.agents.list().find((it) => it.path === path);
  if (!agent || !slug || nameKey(slug) === nameKey(agent.name)) return [];

  const mentions = (await Mentions.of(core, agent)).list().filter(({ by }) => by === 'name');
  const paths = [...new Set(mentions.map((mention) => mention.path))].join(', ');
  const message = `The name "${agent.name}" is used in ${paths}, which would no longer find this agent.`;
  const suggestion = 'Once you have saved, you are offered to mend that.';
  return paths ? [{ severity: 'warning', line: parse(source ?? '').nameLine, message, suggestion }] : [];
}
