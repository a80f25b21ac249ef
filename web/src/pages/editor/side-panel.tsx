import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, SquarePen } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { BookView, CheckView } from '../../../../src/api.ts';
import { useAgent } from '../../api/agents.ts';
import { IconButton } from '../../ui/button.tsx';
import { CopyButton } from '../../ui/copy-button.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Tabs } from '../../ui/tabs.tsx';
import { Chat } from '../chat/chat.tsx';
import { TestsPanel } from '../tests/panel.tsx';
import { History } from './history.tsx';

const TABS = { chat: 'Try it', tests: 'Tests', prompt: 'Prompt', history: 'History' };
const CAPTION = 'flex h-10 shrink-0 items-center justify-between gap-2 pr-2 pl-4 text-muted text-xs';

interface SidePanelProps {
  path: string;
  agent: BookView['agent'];
  source: string;
  isDirty: boolean;
  check: UseQueryResult<CheckView>;
  onRestore(source: string): void;
}

export function SidePanel({ path, agent, source, isDirty, check, onRestore }: SidePanelProps): ReactNode {
  const [tab, setTab] = useState(agent ? 'chat' : 'prompt');
  const [chatId, setChatId] = useState<string>();

  return (
    <Tabs
      label="Beside the book"
      tabs={agent ? TABS : { prompt: TABS.prompt, history: TABS.history }}
      value={tab}
      onChange={setTab}
    >
      {tab === 'prompt' && <Loaded query={check}>{({ prompt }) => <Prompt text={prompt} />}</Loaded>}
      {tab === 'history' && <History path={path} agentId={agent?.id} source={source} onRestore={onRestore} />}
      {tab === 'tests' && agent && <TestsPanel path={path} agent={agent} source={source} isDirty={isDirty} />}
      {tab === 'chat' && agent && (
        <>
          <div className={CAPTION}>
            Version {agent.version} answers{isDirty ? ', until you save your changes.' : '.'}
            {chatId && (
              <IconButton
                size="sm"
                icon={SquarePen}
                label="Start over"
                onClick={() => setChatId(undefined)}
              />
            )}
          </div>
          <TrialChat agentId={agent.id} chatId={chatId} onStarted={setChatId} />
        </>
      )}
    </Tabs>
  );
}

function TrialChat({
  agentId,
  ...chat
}: {
  agentId: string;
  chatId?: string;
  onStarted(id: string): void;
}): ReactNode {
  return <Loaded query={useAgent(agentId)}>{(agent) => <Chat agent={agent} {...chat} />}</Loaded>;
}

function Prompt({ text }: { text: string | null }): ReactNode {
  if (text === null) {
    return (
      <Empty icon={CircleAlert} title="The book has an error">
        Mend it to see the prompt.
      </Empty>
    );
  }

  return (
    <>
      <div className={CAPTION}>
        Each turn adds tools, memory and the time.
        <CopyButton text={text} label="Copy the prompt" />
      </div>
      <pre
        // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be within reach of the keyboard
        tabIndex={0}
        className="wrap-anywhere overflow-y-auto whitespace-pre-wrap px-4 pb-6 text-xs/5 -outline-offset-2"
      >
        {text}
      </pre>
    </>
  );
}
