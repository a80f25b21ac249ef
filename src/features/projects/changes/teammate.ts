import { dirname } from 'node:path';
import { messageOf } from '../../../base/errors.ts';
import { fenced } from '../../../base/fenced.ts';
import { clip, count, paragraphs } from '../../../base/text.ts';
import { withPerson } from '../../../core/people/space.ts';
import type { Attempt, Preparation } from '../../../core/runner/ability.ts';
import { findTurn, type Turn } from '../../../core/turns/turn.ts';
import type { CodeDeps } from '../checkouts/ability.ts';
import type { Project } from '../folder.ts';
import { type Range, readDiff } from '../git/diff.ts';
import type { Repository } from '../git/repository.ts';
import { type Change, changesIn, isActive } from './change.ts';

const MAX_CHANGES = 5;
/** Shared among the diffs of one project. */
const SHOWN_CHARS = 60_000;

/** Gives a teammate the caller's changes, so that it can review them without running anything. */
export async function showCallersWork(
  deps: CodeDeps,
  { chat, owner, text }: Attempt,
): Promise<Preparation[]> {
  const { db, agents } = deps.core;
  const parent = chat.originTurnId && (await findTurn(db, chat.originTurnId));
  const caller = parent && agents.find(parent.agentId);
  if (!parent || !caller) return [];

  const agent = withPerson(caller, owner);
  return Promise.all(
    agent.definition.projects.map(({ name }) =>
      show(deps, { agent, name }, parent, text).catch((error) => ({
        context: `${caller.name}'s changes to ${name} could not be read. ${messageOf(error)}`,
      })),
    ),
  );
}

async function show(
  { core, checkouts }: CodeDeps,
  project: Project,
  parent: Turn,
  question: string,
): Promise<Preparation> {
  const checkout = checkouts.of(project, parent);
  if (!checkout.has('.git')) return {};
  await checkouts.record(project, parent);

  // Those that the question names come first, whichever chat made them.
  const words = question.split(/[\s"'`,;:()?!]+/).map((word) => word.replace(/\.$/, ''));
  const isNamed = ({ branch, base }: Change): boolean => branch !== base && words.includes(branch);
  const active = (await changesIn(core.db, project)).filter(isActive);
  const own = active.filter((change) => change.checkout === checkout.path);
  const changes = [...new Set([...active.filter(isNamed), ...own])].slice(0, MAX_CHANGES);

  const { repository } = checkout;
  const sections = changes.map((change) => describe(repository, change, SHOWN_CHARS / changes.length));
  return {
    readable: [dirname(checkout.absolute()), repository.dir],
    context: paragraphs(
      `You may read, but not change, ${project.agent.name}'s checkout of ${project.name}: ${checkout.absolute()}`,
      ...(await Promise.all(sections)),
    ),
  };
}

async function describe(repository: Repository, change: Change, maxChars: number): Promise<string> {
  const { branch, base, head, summary, uncommitted } = change;
  const room = Math.floor(uncommitted && summary.totals.commits > 0 ? maxChars / 2 : maxChars);

  return paragraphs(
    `Its change on the branch ${branch} has ${count(summary.totals.commits, 'commit')} beyond ${base}.`,
    summary.commits.map(({ id, subject }) => `- ${id.slice(0, 10)} ${subject}`).join('\n'),
    summary.totals.files > 0 && (await diffText(repository, [summary.fork, head], room)),
    uncommitted && 'This is not committed yet:',
    uncommitted?.tree
      ? await diffText(repository, [uncommitted.commit, uncommitted.tree], room)
      : uncommitted?.paths.join('\n'),
  );
}

async function diffText(repository: Repository, range: Range, maxChars: number): Promise<string> {
  let text = '';
  const left: string[] = [];
  for (const { path, patch, added, removed } of (await readDiff(repository, range)).files) {
    if (patch && text.length + patch.length <= maxChars) text += patch;
    else left.push(`${path} (+${added} -${removed})`);
  }
  return paragraphs(
    text && fenced(text.trimEnd()),
    left.length > 0 && clip(`These are binary or too long to show: ${left.join(', ')}`, 4000),
  );
}
