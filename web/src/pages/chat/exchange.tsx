import { Brain, History, Info } from 'lucide-react';
import { memo, type ReactNode, use } from 'react';
import type { MessageView, TurnView } from '../../../../src/api.ts';
import { useChanges } from '../../api/changes.ts';
import { useQuestionsIn } from '../../api/errands.ts';
import { Changes } from '../../parts/changes.tsx';
import { QuestionCard } from '../../parts/question-card.tsx';
import { Sources } from '../../parts/source.tsx';
import { Avatar } from '../../ui/avatar.tsx';
import { Badge } from '../../ui/badge.tsx';
import { classes } from '../../ui/classes.ts';
import { CopyButton } from '../../ui/copy-button.tsx';
import { Disclosure } from '../../ui/disclosure.tsx';
import { estimateNote } from '../../ui/figures.ts';
import { Markdown } from '../../ui/markdown.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { Told } from '../../ui/told.tsx';
import { ReplyActions } from '../tests/reply-actions.tsx';
import { Outcomes, Steps } from './chips.tsx';
import { SettingContext } from './context.ts';
import { Delegations } from './delegations.tsx';
import { type Exchange, holds, noticesOf } from './exchanges.ts';
import { Files } from './files/list.tsx';
import { Question } from './question.tsx';
import { TurnStatus } from './turn-status.tsx';

export const ExchangeView = memo(function ExchangeView({ exchange }: { exchange: Exchange }): ReactNode {
  const { agent, chatId, soughtId } = use(SettingContext);
  const { turn, question, reply, text, thinking } = exchange;
  const toolCalls = reply?.toolCalls ?? exchange.toolCalls;

  // A question's card stands in for its notice.
  const asked = useQuestionsIn(exchange.notices.length > 0 ? chatId : undefined).filter(({ id }) =>
    exchange.notices.some((notice) => notice.id === id),
  );
  const { standing, past } = noticesOf(exchange);
  const notices = standing.filter((notice) => !asked.some(({ id }) => id === notice.id));
  const isAfterReply = ({ createdAt }: MessageView): boolean => !!reply && createdAt >= reply.createdAt;
  const isSought = holds(exchange, soughtId);

  return (
    <article
      data-sought={isSought || undefined}
      className={classes(
        'group flex flex-col gap-5',
        isSought && '-m-3 rounded-2xl p-3 ring-2 ring-accent/40',
      )}
    >
      {question && <Question message={question} source={turn?.source} />}
      {exchange.steers?.map((message) => (
        <Question key={message.id} message={message} />
      ))}

      {(turn || reply || text || toolCalls.length > 0 || exchange.notices.length > 0) && (
        <div className="flex gap-3">
          <span className="max-sm:hidden">
            <Avatar agent={agent ?? { name: 'Teammate' }} />
          </span>

          <div className="flex min-w-0 flex-1 flex-col gap-2">
            {notices.filter((notice) => !isAfterReply(notice)).map(renderNotice)}
            <div className="empty:hidden">
              {past.length > 0 && <EarlierTries notices={past} />}
              {thinking && (
                <Disclosure
                  summary={
                    <>
                      <Brain className="size-3.5" /> Thinking
                    </>
                  }
                >
                  <p className="wrap-anywhere whitespace-pre-wrap text-muted text-sm">{thinking}</p>
                </Disclosure>
              )}
              <Steps calls={toolCalls} />
            </div>
            {(reply?.text || text) && (
              <Sources agentId={agent?.id}>
                <Markdown text={reply?.text ?? text} isStreaming={!reply} files={reply?.files} />
              </Sources>
            )}
            <Files files={reply?.files} />
            <div className="my-1 flex flex-col gap-2 empty:hidden">
              <Outcomes calls={toolCalls} />
              {toolCalls.some(({ name }) => name === 'team_delegate') && <Delegations turnId={exchange.id} />}
              {asked.map((it) => (
                <QuestionCard key={it.id} question={it} />
              ))}
              {turn && <TurnChanges turn={turn} />}
            </div>
            {notices.filter(isAfterReply).map(renderNotice)}
            {reply ? (
              <Footer reply={reply} turn={turn} />
            ) : (
              turn && <TurnStatus turn={turn} progress={exchange} />
            )}
          </div>
        </div>
      )}
    </article>
  );
});

function TurnChanges({ turn }: { turn: TurnView }): ReactNode {
  return <Changes changes={useChanges(`chat=${turn.chatId}`).filter(({ turnId }) => turnId === turn.id)} />;
}

function EarlierTries({ notices }: { notices: MessageView[] }): ReactNode {
  const { soughtId } = use(SettingContext);
  const summary = (
    <>
      <History className="size-3.5" />
      {notices.length === 1 ? '1 earlier try' : `${notices.length} earlier tries`}
    </>
  );

  return (
    <Disclosure summary={summary} isOpenAtFirst={notices.some(({ id }) => id === soughtId)}>
      {notices.map(renderNotice)}
    </Disclosure>
  );
}

function renderNotice({ id, text }: MessageView): ReactNode {
  return (
    <p key={id} className="wrap-anywhere flex gap-2 whitespace-pre-line py-1 text-muted text-sm">
      <Info className="mt-[3px] size-3.5" />
      <Told>{text}</Told>
    </p>
  );
}

function Footer({ reply, turn }: { reply: MessageView; turn: TurnView | undefined }): ReactNode {
  const { agent, chatId } = use(SettingContext);
  // A report is posted in another chat than its turn's, and comes without the turn.
  const postedIn = turn?.replyChatId ?? chatId;
  const isFallback = !!turn?.harness && !!agent?.harness && turn.harness !== agent.harness;
  const usage = turn?.usage;

  const facts = [
    turn?.model ?? turn?.harness,
    usage && `${(usage.inputTokens + usage.outputTokens).toLocaleString()} tokens`,
    usage?.costUsd && `$${usage.costUsd.toFixed(usage.costUsd < 0.1 ? 4 : 2)}${estimateNote(usage.estimate)}`,
  ];

  return (
    <div className="-mt-1 flex items-center gap-2 text-muted text-xs">
      {reply.text === '' && !reply.files?.length && <span>Finished without a word.</span>}
      {isFallback && <Badge tone="warn">Answered by {turn.harness}</Badge>}
      <span className="-ml-1.5 flex min-w-0 items-center gap-1 transition-opacity group-focus-within:opacity-100! group-last-of-type:opacity-100! group-hover:opacity-100! pointer-fine:opacity-0">
        <CopyButton text={reply.text} label="Copy reply" />
        {reply.turnId && postedIn && <ReplyActions turnId={reply.turnId} chatId={postedIn} />}
        <span className="truncate">
          <RelativeTime time={reply.createdAt} />
          {facts.map((fact) => (fact ? ` · ${fact}` : ''))}
        </span>
      </span>
    </div>
  );
}
