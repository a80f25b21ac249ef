import { lazy, type ReactNode, Suspense, useEffect, useEffectEvent, useMemo, useRef, useState } from 'react';
import type { AgentView } from '../../../../src/api.ts';
import { useChat } from '../../api/chats.ts';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { useServer } from '../../api/session.ts';
import { Loaded, Loading } from '../../ui/states.tsx';
import { Composer } from './composer.tsx';
import { SettingContext } from './context.ts';
import { DropZone } from './drop-zone.tsx';
import { TranscriptView } from './lazy-transcript.ts';
import type { ScrollerHandle } from './scroller.tsx';
import { Troubles } from './troubles.tsx';
import { useDraft } from './use-draft.ts';
import { useMarkRead, useTranscript } from './use-transcript.ts';
import { Greeting, QuickButtons, Welcome } from './welcome.tsx';

const ConsultationDrawer = lazy(async () => ({
  default: (await import('./consultation-drawer.tsx')).ConsultationDrawer,
}));

interface ChatProps {
  agent: AgentView;
  /** With none, the first message starts a chat. */
  chatId?: string;
  onStarted?(chatId: string): void;
  autoFocus?: boolean;
  /** A message or turn to open at, in place of the end. */
  soughtId?: string;
}

/** A whole chat, for any place that is a flex column. */
export function Chat(props: ChatProps): ReactNode {
  const { agent, chatId, soughtId } = props;
  const [consultationId, openConsultation] = useState<string>();
  const setting = useMemo(() => ({ agent, chatId, soughtId, openConsultation }), [agent, chatId, soughtId]);

  return (
    <SettingContext value={setting}>
      <Conversation key={[chatId ?? agent.id, soughtId].join()} {...props} />
      <Suspense>
        {consultationId && (
          <ConsultationDrawer
            chatId={consultationId}
            onOpen={openConsultation}
            onClose={() => openConsultation(undefined)}
          />
        )}
      </Suspense>
    </SettingContext>
  );
}

function Conversation({ agent, chatId, onStarted, autoFocus, soughtId }: ChatProps): ReactNode {
  const input = useRef<HTMLTextAreaElement>(null);
  const scroller = useRef<ScrollerHandle>(null);
  const isDemo = useServer().data?.isDemo;
  const isGoal = useChat(chatId).data?.kind === 'goal';

  const reading = useTranscript(chatId, soughtId);
  useMarkRead(chatId, reading.data?.newer ? undefined : reading.data?.settledAt);
  const exchanges = reading.data?.exchanges ?? [];
  const turns = exchanges.flatMap(({ turn }) => turn ?? []);
  const active = ['running', 'waiting'].flatMap((state) => turns.filter((turn) => turn.state === state));
  // In the goal chat, wake-ups run beside what a person has asked for.
  const head = active.find(({ source }) => source === 'person') ?? active[0];

  // A hold or a pause hides a turn's own wait, and ends with no event of the turn's.
  const isOutdated =
    !agent.waitingFor && turns.some(({ waitingFor }) => ['hold', 'paused'].includes(waitingFor?.kind ?? ''));
  const reread = useEffectEvent(reading.refetch);
  useEffect(() => void (isOutdated && reread()), [isOutdated]);
  const stop = useAction((turnId: string) => api.post(`turns/${turnId}/cancel`));

  const draft = useDraft({
    agentId: agent.id,
    chatId,
    onSent: (id) => (chatId ? scroller.current?.toEnd() : onStarted?.(id)),
  });

  const buttons = (
    <QuickButtons
      agent={agent}
      onPress={({ action, text }) => {
        if (action === 'send') return draft.send(text);
        draft.write(draft.text.trim() === '' || draft.text === text ? text : `${draft.text}\n${text}`);
        input.current?.focus();
      }}
    />
  );

  return (
    <DropZone onFiles={draft.attach}>
      <Loaded query={reading}>
        {(transcript) =>
          exchanges.length === 0 && !transcript.newer ? (
            <Welcome agent={agent}>{buttons}</Welcome>
          ) : (
            <Suspense fallback={<Loading />}>
              <TranscriptView ref={scroller} transcript={transcript} readOn={reading.readOn}>
                {!isGoal && <Greeting agent={agent} />}
              </TranscriptView>
            </Suspense>
          )
        }
      </Loaded>

      <div className="mx-auto flex w-full max-w-3xl shrink-0 flex-col gap-2 px-3 pb-3 md:px-6 md:pb-4">
        <Troubles agent={agent} />
        {isDemo && exchanges.length > 0 && (
          <div className="flex gap-1.5 overflow-x-auto pt-1 *:h-7 *:px-2.5 *:text-xs empty:hidden @2xl:flex-wrap @2xl:justify-center @4xl:-mx-16">
            {buttons}
          </div>
        )}

        <Composer
          input={input}
          draft={draft}
          placeholder={agent.profile.inputPlaceholder ?? `Message ${agent.name}`}
          autoFocus={autoFocus}
          onStop={head && (() => stop.mutate(head.id))}
        />
        {agent.profile.disclaimer && (
          <p className="wrap-anywhere text-center text-muted text-xs">{agent.profile.disclaimer}</p>
        )}
      </div>
    </DropZone>
  );
}
