import { MessageCircleQuestionMark } from 'lucide-react';
import type { ReactNode } from 'react';
import type { QuestionView } from '../../../src/api.ts';
import { api } from '../api/client.ts';
import { useAction } from '../api/queries.ts';
import { Button } from '../ui/button.tsx';
import { classes } from '../ui/classes.ts';
import { Input } from '../ui/field.tsx';
import { useKept } from '../ui/kept.ts';
import { Card } from '../ui/page.tsx';
import { RelativeTime } from '../ui/time.tsx';

/** A question that an agent has left: with the ways to answer it while it is open, and then with what became of it. */
export function QuestionCard({ question, aside }: { question: QuestionView; aside?: ReactNode }): ReactNode {
  const { agentName, state, createdAt } = question;
  const isOpen = state === 'open';

  return (
    <Card
      role="group"
      aria-label={`Question from ${agentName}`}
      className={classes('flex flex-col gap-3 p-4', isOpen && 'border-accent/40')}
    >
      <div className="flex gap-2.5">
        <MessageCircleQuestionMark className={classes('mt-[3px]', isOpen ? 'text-accent' : 'text-muted')} />
        <div className="wrap-anywhere mr-auto flex min-w-0 flex-col gap-1">
          <p className="text-muted text-sm">
            {agentName} {isOpen ? 'asks' : 'asked'} · <RelativeTime time={createdAt} />
          </p>
          <p dir="auto" className="whitespace-pre-wrap font-medium">
            {question.question}
          </p>
          {!isOpen && <p className="line-clamp-3 text-muted text-sm">{outcomeOf(question)}</p>}
        </div>
        {aside}
      </div>
      {isOpen && <Answering question={question} />}
    </Card>
  );
}

function outcomeOf({ state, closedBy, answer }: QuestionView): string {
  if (state === 'answered') return `${closedBy} answered: ${answer}`;
  return closedBy ? `${closedBy} dismissed it.` : 'The work was stopped before anyone answered.';
}

function Answering({ question: { id, choices } }: { question: QuestionView }): ReactNode {
  const [text = '', kept] = useKept<string>(`answer ${id}`);
  const { mutate, isPending, isSuccess } = useAction(
    (answer: string | null) =>
      answer === null ? api.delete(`questions/${id}`) : api.post(`questions/${id}`, { answer }),
    { onSuccess: () => kept.set(undefined) },
  );

  return (
    <fieldset disabled={isPending || isSuccess} className="flex min-w-0 flex-col gap-2">
      <div className="flex flex-wrap gap-2 empty:hidden">
        {choices.map((choice) => (
          <Button
            key={choice}
            className="wrap-anywhere h-auto! min-h-8.5 max-w-full whitespace-normal! py-1 text-left"
            onClick={() => mutate(choice)}
          >
            {choice}
          </Button>
        ))}
      </div>
      <form
        className="flex gap-2 max-sm:flex-wrap"
        onSubmit={(event) => {
          event.preventDefault();
          mutate(text);
        }}
      >
        <Input
          aria-label="Your answer"
          placeholder={choices.length > 0 ? 'Or write an answer' : 'Write an answer'}
          value={text}
          onChange={({ target }) => kept.set(target.value || undefined)}
        />
        <Button type="submit" variant="primary" disabled={text.trim() === ''}>
          Answer
        </Button>
        <Button variant="ghost" onClick={() => mutate(null)}>
          Dismiss
        </Button>
      </form>
    </fieldset>
  );
}
