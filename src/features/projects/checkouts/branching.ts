// What `git switch` and `git commit` would do in a checkout, done through the server's copy.
import { Fault } from '../../../base/errors.ts';
import { count } from '../../../base/text.ts';
import type { Agent } from '../../../core/agents/agents.ts';
import { isRefName } from '../git/ref-files.ts';
import type { Checkout } from './checkout.ts';
import { FileIndex } from './file-index.ts';
import { type Inspection, inspect } from './inspect.ts';
import { moveFiles } from './move.ts';
import { clashes, writeRef } from './refs.ts';

export async function switchBranch(checkout: Checkout, name: string): Promise<string> {
  const { branches, unreadable, uncommitted, current, commit } = await inspectOnBranch(checkout);
  const isFit = name !== 'HEAD' && isRefName(`refs/heads/${name}`);
  if (!branches.has(name) && (!isFit || clashes(name, [...branches.keys(), ...unreadable]))) {
    throw new Fault(
      'invalid',
      'invalid_branch',
      `Git cannot have a branch named "${name}" here. Choose another name.`,
    );
  }

  // Work that was begun on the base goes along, even if the base has moved on since.
  const base = await checkout.repository.base();
  const head = branches.get(name) ?? (current === base.branch && uncommitted ? commit : base.commit);
  if (head !== commit && uncommitted) {
    const message = `There is uncommitted work on ${current}. Commit it, or undo it, before you leave that branch.`;
    throw new Fault('conflict', 'uncommitted_work', message);
  }
  if (head !== commit && !(await moveFiles(checkout, [commit, head]))) {
    const message = `A submodule differs on ${name}, or an ignored file is in the way. Work on ${current}, or say so in your reply.`;
    throw new Fault('conflict', 'cannot_switch', message);
  }

  await putOn(checkout, name, head);
  return `You are on ${name}, at ${head.slice(0, 10)}.`;
}

export async function commitAll(checkout: Checkout, { id, name }: Agent, message: string): Promise<string> {
  const { uncommitted, current, commit } = await inspectOnBranch(checkout);
  if (!uncommitted)
    throw new Fault('conflict', 'nothing_to_commit', 'Nothing has changed since the last commit.');
  if (!uncommitted.tree) {
    const remedy = 'There is too much to commit at once. Put what is generated in .gitignore.';
    throw new Fault('too-large', 'too_much_uncommitted', remedy);
  }

  const head = await checkout.repository.commit(uncommitted.tree, [commit], message, { name, mailbox: id });
  await new FileIndex(checkout).handOver(head);
  await putOn(checkout, current, head);
  return `Committed ${count(uncommitted.paths.length, 'file')} to ${current}, as ${head.slice(0, 10)}.`;
}

async function inspectOnBranch(
  checkout: Checkout,
): Promise<Inspection & { current: string; commit: string }> {
  const inspection = await inspect(checkout);
  const { current = '', branches } = inspection;
  const commit = branches.get(current);
  if (commit) return { ...inspection, current, commit };

  const message = `${checkout.path} is missing, or in the middle of a rebase or a merge. Say so in your reply.`;
  throw new Fault('conflict', 'on_no_branch', message);
}

async function putOn(checkout: Checkout, branch: string, head: string): Promise<void> {
  await writeRef(checkout, `refs/heads/${branch}`, head);
  await writeRef(checkout, 'HEAD', `ref: refs/heads/${branch}`);
}
