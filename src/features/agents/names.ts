import { Fault } from '../../base/errors.ts';
import { parseBook } from '../../book/index.ts';
import { nameKey } from '../../book/slug.ts';
import type { Agent } from '../../core/agents/agents.ts';
import { agentsOnceAt } from '../../core/agents/versions.ts';
import type { Core } from '../../core/core.ts';
import { agentFor, maySeeAgent } from '../../core/people/access.ts';
import type { User } from '../../core/people/users.ts';

/** Two books with one name would both be in error, and the older one's agent would stop taking edits. */
export function newName({ agents }: Core, typed: string, owner?: Agent): { name: string; slug: string } {
  const { name, slug, diagnostics } = parseBook(typed);
  if (!name || !slug || diagnostics.length > 0 || /[\r\n]/.test(typed)) {
    const message =
      'A name is one line, has a letter or digit, and does not begin with a keyword. Choose another.';
    throw new Fault('invalid', 'invalid_name', message);
  }

  const namesake = agents.list().find((it) => it.id !== owner?.id && nameKey(it.name) === nameKey(name));
  if (!namesake) return { name: typed, slug };
  throw new Fault(
    'conflict',
    'name_taken',
    `${namesake.path} is already named "${namesake.name}". Choose another name.`,
  );
}

/** As `agentFor`, but a slug that is nobody's now leads to the agent that had it last, so that old links work. */
export async function linkedAgent(core: Core, user: User, idOrSlug: string): Promise<Agent> {
  const formerIds = core.agents.find(idOrSlug) ? [] : await agentsOnceAt(core.db, idOrSlug);
  const former = formerIds.find((id) => maySeeAgent(user, core.agents.find(id)));
  return agentFor(core, user, former ?? idOrSlug);
}
