import { count, paragraphs } from '../../../base/text.ts';
import { isActive, shortId, titleOf } from '../changes/change.ts';
import type { Ready } from './checkouts.ts';

/** What the agent is told of its checkout at the start of a turn. */
export function describeCheckout(name: string, ready: Ready): string {
  const { checkout, base, current, inspection, branches, changes } = ready;
  const { uncommitted } = inspection;
  const at = branches.get(current ?? '');

  const waiting = [...branches].flatMap(([branch, { changeId }]) => {
    const change = changes.find((it) => it.id === changeId && isActive(it));
    return change ? `- ${branch} (change ${shortId(change)}, ${change.state}): ${titleOf(change)}` : [];
  });
  const hasEnded = at?.changeId && !changes.some((it) => it.id === at.changeId && isActive(it));

  return paragraphs(
    [
      `Your checkout of ${name} is ${checkout.path}`,
      current
        ? `It is on the branch ${current}.`
        : 'It is on no branch, or in the middle of a rebase or a merge.',
      uncommitted && `It has uncommitted work in ${count(uncommitted.paths.length, 'file')}.`,
      hasEnded && 'The change of that branch has been merged or discarded.',
      `The base is origin/${base.branch}, now at ${base.commit.slice(0, 10)}. Its origin/* branches are fetched before each turn. Start new work on a new branch from there.`,
    ]
      .filter(Boolean)
      .join('\n'),
    waiting.length > 0 &&
      `These branches are changes that wait for the user. Commit to one to revise it:\n${waiting.join('\n')}`,
    ...(ready.made ?? []),
  );
}
