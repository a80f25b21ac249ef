import { Send, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ChangeView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { Textarea } from '../../ui/field.tsx';
import { plural } from '../../ui/figures.ts';
import { Notice } from '../../ui/notice.tsx';
import { Section } from '../../ui/page.tsx';
import { toast } from '../../ui/toast.tsx';
import { visible } from '../../ui/visible.ts';
import { type Comment, type Drafting, placeOf, reviewOf, type Scope, type useDraft } from './draft.ts';
import { isActive } from './status.tsx';

export function CommentBox({ comment, drafting }: { comment: Comment; drafting: Drafting }): ReactNode {
  return (
    <div className="flex items-start gap-1 border-y bg-sunken p-2 font-sans">
      <Textarea
        aria-label={`Your comment on ${comment.side} line ${comment.line} of ${comment.path}`}
        placeholder="What should change here?"
        autoFocus={comment.text === ''}
        value={comment.text}
        onChange={({ target }) => drafting.put({ ...comment, text: target.value })}
      />
      <IconButton icon={X} label="Delete comment" size="sm" onClick={() => drafting.remove(comment)} />
    </div>
  );
}

interface CommentsProps {
  change: ChangeView;
  scope: Scope;
  state: ReturnType<typeof useDraft>;
}

/** All that will be sent, whichever diff it was written on. */
export function Comments({ change, scope, state: [draft, drafting] }: CommentsProps): ReactNode {
  const written = draft.comments.filter(({ text }) => text.trim());
  const isEmpty = written.length === 0 && !draft.text.trim();
  const send = useAction(
    async () => {
      await api.post(`changes/${change.id}/comments`, reviewOf(draft, scope));
      drafting.forget(draft);
    },
    { isErrorShown: true, onSuccess: () => toast('Your comments were sent.') },
  );
  if (isEmpty && !isActive(change)) return null;

  const description = isActive(change)
    ? "Press a line's number to comment on it. All of your comments go to the agent as one message."
    : `These were not sent before the change was ${change.state}.`;

  return (
    <Section title="Your comments" description={description}>
      {written.map((comment, index) => (
        <div key={index} className="flex items-start gap-2 border-l-2 pl-3 text-sm">
          <div className="wrap-anywhere min-w-0 flex-1">
            <p className="text-muted text-xs">{placeOf(comment)}</p>
            <code className="block truncate text-muted text-xs/5">{visible(comment.quote)}</code>
            <p className="whitespace-pre-wrap">{comment.text}</p>
          </div>
          <IconButton icon={X} label="Delete comment" size="sm" onClick={() => drafting.remove(comment)} />
        </div>
      ))}
      <Textarea
        aria-label="About the whole change"
        placeholder="About the whole change"
        rows={3}
        value={draft.text}
        onChange={({ target }) => drafting.write(target.value)}
      />
      {send.error && <Notice tone="bad">{send.error.message}</Notice>}
      <Button
        icon={Send}
        className="self-end"
        disabled={isEmpty || !isActive(change)}
        isBusy={send.isPending}
        onClick={() => send.mutate()}
      >
        Send {plural(written.length + (draft.text.trim() ? 1 : 0), 'comment').replace(/^0 /, '')}
      </Button>
    </Section>
  );
}
