import { dirname } from 'node:path';
import { Fault } from '../../../base/errors.ts';
import { fenced } from '../../../base/fenced.ts';
import { clip, paragraphs } from '../../../base/text.ts';
import { createChat, findChat } from '../../../core/chats/chats.ts';
import type { Core } from '../../../core/core.ts';
import { type User, userById } from '../../../core/people/users.ts';
import { enqueue } from '../../../core/turns/enqueue.ts';
import { onBehalfOf } from '../../../core/turns/on-behalf.ts';
import { findTurn } from '../../../core/turns/turn.ts';
import type { Tx } from '../../../db/database.ts';
import { checkoutsOf } from '../checkouts/checkout.ts';
import type { Range } from '../git/diff.ts';
import type { Repository } from '../git/repository.ts';
import { type Change, shortId, updateChange } from './change.ts';
import type { Review, ReviewSent } from './views.ts';

const QUOTED_CHARS = 300;

/** Sends a review to the agent as one message, in the chat where the change was reported. `range` is what was read. */
export async function sendReview(
  { db }: Core,
  repository: Repository,
  change: Change,
  range: Range,
  review: Review,
  user: User,
): Promise<ReviewSent> {
  if (!review.text.trim() && review.comments.length === 0) {
    throw new Fault('invalid', 'empty_review', 'There is nothing to send. Write a comment first.');
  }

  const comments: string[] = [];
  for (const comment of review.comments) comments.push(await describe(repository, change, range, comment));
  const heading = `Comments on change ${shortId(change)} (${change.project}, branch ${change.branch}, commit ${review.head.slice(0, 10)}):`;

  return db.write(async (tx) => {
    // Its chat may have been deleted, or be a consultation. A member's change is only in that member's workspace.
    const earlier = await findChat(tx, change.chatId ?? '');
    const ownerId = change.memberId ?? user.id;
    const isInItsSpace = async (id: string | null): Promise<boolean> =>
      ((await userById(tx, id))?.role === 'member' ? id : null) === change.memberId;
    if (!(await isInItsSpace(ownerId))) {
      const message =
        'The member for whom this was made has been removed or made an admin, so the agent no longer works where the branch is. Take, merge or discard the change.';
      throw new Fault('conflict', 'space_closed', message);
    }

    const isUsable =
      earlier &&
      earlier.kind !== 'team' &&
      earlier.agentId === change.agentId &&
      (await isInItsSpace(earlier.ownerId));
    const chat = isUsable
      ? earlier
      : await createChat(tx, { agentId: change.agentId, kind: 'user', ownerId });

    const { thread, remark } = await wayToUncommitted(tx, change, chat.id);
    const text = paragraphs(heading, review.text.trim(), ...comments, remark);
    const turn = await onBehalfOf(tx, user, () =>
      enqueue(tx, { chat, thread, text, source: 'person', user }),
    );
    await updateChange(tx, change, { reviewedHead: review.head, chatId: chat.id });
    return { chatId: chat.id, messageId: turn.messageId, turnId: turn.id };
  });
}

/**
 * Uncommitted files are in one checkout alone, so the revision joins the thread that has it. If that is another chat's,
 * as for a plan that a person asked for, the agent is told how to get a copy.
 */
async function wayToUncommitted(
  tx: Tx,
  change: Change,
  chatId: string,
): Promise<{ thread?: string; remark?: string }> {
  const { uncommitted, checkout, turnId } = change;
  if (!uncommitted) return {};

  const { thread = '' } = (await findTurn(tx, turnId ?? '')) ?? {};
  if (checkoutsOf({ chatId, thread }) === dirname(checkout)) return { thread };

  const { commit, tree } = uncommitted;
  const copy =
    tree &&
    ` To go on with it in yours, run \`git diff --binary ${commit} ${tree} | git apply\` on that branch.`;
  return {
    remark: `Its uncommitted work is in another checkout, ${checkout}, which you must not change.${copy ?? ''}`,
  };
}

async function describe(
  repository: Repository,
  { summary }: Change,
  [from, to]: Range,
  { path, line, side, text }: Review['comments'][number],
): Promise<string> {
  const oldPath = summary.files.find((file) => file.path === path)?.oldPath;
  const read = (name: string): Promise<string | undefined> =>
    repository.git(['cat-file', 'blob', `${side === 'old' ? from : to}:${name}`]).catch(() => undefined);
  const content = (await read(path)) ?? (side === 'old' && oldPath ? await read(oldPath) : undefined);

  const quoted = content?.replace(/\n$/, '').split('\n')[line - 1];
  if (quoted === undefined) {
    const message = `${path} has no line ${line} ${side === 'old' ? 'before' : 'in'} that commit, so nothing was sent. Correct that comment.`;
    throw new Fault('invalid', 'unknown_line', message);
  }
  const place = side === 'old' ? `line ${line} as it was before` : `line ${line}`;
  return `${path}, ${place}:\n${fenced(clip(quoted, QUOTED_CHARS))}\n${text}`;
}
