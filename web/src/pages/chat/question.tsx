import { Link } from '@tanstack/react-router';
import {
  AlarmClock,
  FileInput,
  ListChecks,
  type LucideIcon,
  MessagesSquare,
  Paperclip,
  Webhook,
} from 'lucide-react';
import { type ReactNode, use, useState } from 'react';
import type { MessageView } from '../../../../src/api.ts';
import { apiUrl } from '../../api/client.ts';
import { useMe } from '../../api/session.ts';
import { Markdown } from '../../ui/markdown.tsx';
import { fullTime } from '../../ui/time.tsx';
import { splitAttachments } from './attached.ts';
import { SettingContext } from './context.ts';

const SOURCES: Partial<Record<string, [LucideIcon, string]>> = {
  'wake-up': [AlarmClock, 'Wake-up'],
  review: [ListChecks, 'Review of plans'],
  webhook: [Webhook, 'Webhook'],
  file: [FileInput, 'Dropped file'],
  teammate: [MessagesSquare, 'Question'],
};

const FOLDED_CHARS = 1500;

export const FILE_CHIP = 'flex h-7 max-w-full items-center gap-1.5 rounded-lg border bg-raised px-2 text-sm';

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
    const { text, paths } = splitAttachments(message.text);
    return (
      <div className="ml-auto flex max-w-[85%] flex-col items-end gap-1.5">
        {other && <p className="px-1 text-muted text-xs">{other.name}</p>}
        {message.files?.map(({ id, name }) => (
          <a key={id} href={apiUrl(`files/${id}`)} className={FILE_CHIP}>
            <Paperclip className="size-3.5 text-muted" />
            <span className="truncate">{name}</span>
          </a>
        ))}
        {paths.map((path) => (
          <Attachment key={path} path={path} member={other?.id} />
        ))}
        {text && (
          <div title={time} className="max-w-full rounded-2xl rounded-br-md bg-hover px-4 py-2 text-read">
            <Folded text={text} />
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
      {source === 'teammate' ? <Markdown text={message.text} /> : <Folded text={message.text} />}
    </div>
  );
}

function Folded({ text }: { text: string }): ReactNode {
  const [isWhole, setWhole] = useState(text.length <= FOLDED_CHARS * 1.2);

  return (
    <>
      <p dir="auto" className="wrap-anywhere whitespace-pre-wrap">
        {isWhole ? text : `${text.slice(0, FOLDED_CHARS)}…`}
      </p>
      {!isWhole && (
        <button type="button" className="link text-sm" onClick={() => setWhole(true)}>
          Show all
        </button>
      )}
    </>
  );
}

function Attachment({ path, member }: { path: string; member: string | undefined }): ReactNode {
  const { agent } = use(SettingContext);
  const { isAdmin } = useMe();
  const content = (
    <>
      <Paperclip className="size-3.5 text-muted" />
      <span className="truncate">{path.split('/').at(-1)}</span>
    </>
  );

  if (!isAdmin || !agent) {
    return (
      <span title={path} className={FILE_CHIP}>
        {content}
      </span>
    );
  }
  return (
    <Link
      to="/agents/$agent/workspace"
      params={{ agent: agent.slug }}
      search={{ path, member }}
      title={path}
      className={FILE_CHIP}
    >
      {content}
    </Link>
  );
}
