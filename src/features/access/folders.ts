import { paragraphs } from '../../base/text.ts';
import type { LentFolder } from '../../book/definition.ts';
import { lend } from '../../core/agents/lent-folders.ts';
import type { Core } from '../../core/core.ts';
import { guardsNow } from '../../core/guards.ts';
import type { Ability } from '../../core/runner/ability.ts';

/** Folders are checked at each attempt, since any may have become a link since the book was read. */
export function folderAbility(core: Core): Ability {
  return {
    async prepare({ agent: { definition } }) {
      if (definition.folders.length === 0) return {};

      const { lent, refusals } = lend(definition.folders, await guardsNow(core));
      return {
        readable: lent.map(({ path }) => path),
        writable: lent.filter(({ isWritable }) => isWritable).map(({ path }) => path),
        context: paragraphs(lent.map(describe).join('\n'), ...refusals),
      };
    },
  };
}

function describe({ path, isWritable }: LentFolder): string {
  return `You may read ${isWritable ? 'and change' : 'but not change'} the files in this folder: ${path}`;
}
