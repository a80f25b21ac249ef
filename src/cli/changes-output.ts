import type { AgentView, ChangeView, DiffView } from '../api.ts';
import { clip, count } from '../base/text.ts';
import { say, sayTable } from './terminal.ts';

const LINE_STYLES = { '+': 'green', '-': 'red', '@': 'cyan' } as const;

export function shortIdOf({ id }: ChangeView): string {
  return id.slice(-8);
}

/** Names the change together with the commit that is shown, so that an action on it can be on no later one. */
function nameOf(change: ChangeView): string {
  return `${shortIdOf(change)}@${change.head.slice(0, 10)}`;
}

export function sayChanges(changes: ChangeView[], agents: AgentView[]): void {
  if (changes.length === 0) {
    say('There are no changes. An agent makes one by committing to a repository that USE PROJECT names.');
    return;
  }

  const rows = changes.map((change) => [
    nameOf(change),
    agents.find(({ id }) => id === change.agentId)?.slug ?? change.agentId,
    change.project,
    change.branch,
    stateOf(change),
    `+${change.totals.added} -${change.totals.removed}`,
    clip(change.title, 60),
  ]);
  sayTable(['ID@COMMIT', 'AGENT', 'PROJECT', 'BRANCH', 'STATE', 'LINES', 'TITLE'], rows);
}

function stateOf({ state, conflicts, uncommitted }: ChangeView): string {
  const hasConflicts = state !== 'merged' && state !== 'discarded' && !!conflicts?.length;
  return [state, hasConflicts && 'conflicts', uncommitted.length > 0 && 'uncommitted']
    .filter(Boolean)
    .join(', ');
}

export function sayChange(change: ChangeView): void {
  const { title, project, branch, base, totals, conflicts, takenAs, publication } = change;
  say(`${nameOf(change)}  ${title}`, 'bold');
  say(`${project}: ${branch} into ${base} (${stateOf(change)}), ${count(totals.commits, 'commit')}`);

  if (conflicts?.length) say(`It conflicts with ${base} in ${conflicts.join(', ')}.`, 'red');
  if (takenAs) say(`It was taken as the branch ${takenAs}.`);
  if (publication?.url) say(`Its pull request is ${publication.url}`);
  if (publication?.error) say(`It could not be published. ${publication.error}`, 'red');

  say();
  for (const { id, subject } of change.commits) say(`${id.slice(0, 10)} ${subject}`);
}

export function sayDiff({ files, totals }: DiffView): void {
  say(`\n${count(totals.files, 'file')}, +${totals.added} -${totals.removed}`, 'dim');

  for (const { path, patch, isBinary, added, removed } of files) {
    say();
    if (!patch)
      say(
        isBinary ? `${path} is binary.` : `${path} (+${added} -${removed}) is too long to show here.`,
        'bold',
      );
    for (const line of patch?.replace(/\n$/, '').split('\n') ?? []) {
      say(line, LINE_STYLES[line[0] as keyof typeof LINE_STYLES]);
    }
  }
}
