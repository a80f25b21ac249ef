import {
  AlarmClock,
  CornerDownLeft,
  FileInput,
  Forward,
  ListChecks,
  type LucideIcon,
  MessagesSquare,
  Reply,
  Webhook,
} from 'lucide-react';
import { type ReactNode, use, useState } from 'react';
import type { MessageView } from '../../../../src/api.ts';
import { useMe } from '../../api/session.ts';
import { Markdown } from '../../ui/markdown.tsx';
import { fullTime } from '../../ui/time.tsx';
import { SettingContext } from './context.ts';
import { stretchesOf } from './fences.ts';
import { Files } from './files/list.tsx';

const SOURCES: Partial<Record<string, [LucideIcon, string]>> = {
  'wake-up': [AlarmClock, 'Wake-up'],
  review: [ListChecks, 'Review of plans'],
  webhook: [Webhook, 'Webhook'],
  file: [FileInput, 'Dropped file'],
  teammate: [MessagesSquare, 'Question'],
  delegation: [Forward, 'Handed over'],
  result: [CornerDownLeft, 'Result'],
  answer: [Reply, 'Answer'],
};

const IN_MARKDOWN = ['teammate', 'delegation', 'result', 'answer'];

const FOLDED_CHARS = 1500;

/** A person's message is a bubble. What came from anywhere else says where. */
export function Question({
  message,
  source = 'person',
}: {
  message: MessageView;
  source?: string;
}): ReactNode {
  const time = fullTime(message.createdAt);
  const me = useMe();
  const other = message.author?.id === me.id ? undefined : message.author;

  if (source === 'person') {
    return (
      <div className="ml-auto flex max-w-[85%] flex-col items-end gap-1.5">
        {other && <p className="px-1 text-muted text-xs">{other.name}</p>}
        <Files files={message.files} isOwn />
        {message.text && (
          <div title={time} className="max-w-full rounded-2xl rounded-br-md bg-hover px-4 py-2 text-read">
            <Folded message={message} />
          </div>
        )}
      </div>
    );
  }

  const [Icon, name] = SOURCES[source] ?? [FileInput, source];
  return (
    <div className="rounded-xl border border-dashed border-line-strong px-4 py-3">
      <p className="mb-1 flex items-center gap-1.5 text-muted text-xs">
        <Icon className="size-3.5" />
        <span className="font-medium">{name}</span> · <time dateTime={message.createdAt}>{time}</time>
      </p>
      {IN_MARKDOWN.includes(source) ? (
        <Markdown text={message.text} files={message.files} />
      ) : (
        <Folded message={message} />
      )}
      <Files files={message.files} />
    </div>
  );
}

function Folded({ message: { id, text } }: { message: MessageView }): ReactNode {
  const { soughtId } = use(SettingContext);
  const [isWhole, setWhole] = useState(id === soughtId || text.length <= FOLDED_CHARS * 1.2);

  return (
    <>
      {stretchesOf(isWhole ? text : `${text.slice(0, FOLDED_CHARS)}…`).map((stretch, index) =>
        stretch.isCode ? (
          <pre
            key={index}
            className="wrap-anywhere my-1.5 whitespace-pre-wrap rounded-lg border bg-sunken px-3 py-1.5 text-sm"
          >
            {stretch.text}
          </pre>
        ) : (
          <p key={index} dir="auto" className="wrap-anywhere whitespace-pre-wrap">
            {stretch.text}
          </p>
        ),
      )}
      {!isWhole && (
        <button type="button" className="link text-sm" onClick={() => setWhole(true)}>
          Show all
        </button>
      )}
    </>
  );
}
