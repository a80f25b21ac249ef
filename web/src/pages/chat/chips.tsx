import { Link } from '@tanstack/react-router';
import {
  AlarmClock,
  AlarmClockOff,
  Ban,
  ChevronRight,
  CircleAlert,
  CircleSlash,
  LoaderCircle,
  type LucideIcon,
  Wrench,
} from 'lucide-react';
import { type ReactNode, use } from 'react';
import type { ToolCall } from '../../../../src/api.ts';
import { useAgents } from '../../api/agents.ts';
import { useMe } from '../../api/session.ts';
import { Avatar } from '../../ui/avatar.tsx';
import { Badge } from '../../ui/badge.tsx';
import { Code } from '../../ui/code.tsx';
import { Disclosure } from '../../ui/disclosure.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { SettingContext } from './context.ts';

const CHIP =
  'flex w-full max-w-lg items-center gap-3 rounded-xl border bg-raised px-3 py-2.5 text-left text-sm shadow-card';
const LINKED_CHIP = `${CHIP} transition-colors hover:border-line-strong`;
const UNFOLDED_STEPS = 4;

const PLAN_VERBS: Partial<Record<string, string>> = {
  plan_set: 'Planned',
  plan_update: 'Changed a plan',
  plan_cancel: 'Cancelled a plan',
};
/** The arguments that say most about a call, in the tools of the common harnesses. */
const TELLING = ['command', 'file_path', 'path', 'pattern', 'query', 'url', 'description', 'text', 'name'];

/** A harness's own tools can return anything under any name, so nothing about a result is taken on trust. */
function textAt(value: unknown, ...path: string[]): string | undefined {
  const found = path.reduce((part, key) => (part as Record<string, unknown> | null)?.[key], value);
  return typeof found === 'string' ? found : undefined;
}

function isOutcome({ name, state, result }: ToolCall): boolean {
  const isOurs = Object.hasOwn(PLAN_VERBS, name) || name.startsWith('team_chat_');
  return isOurs && (state === 'failed' || !!(textAt(result, 'chatId') ?? textAt(result, 'plan', 'id')));
}

/** The tools that a reply used on its way. Of many, only the latest stays in sight. */
export function Steps({ calls }: { calls: ToolCall[] }): ReactNode {
  const steps = calls.filter((call) => !isOutcome(call));
  const folded = steps.length > UNFOLDED_STEPS ? steps.slice(0, -1) : [];
  const mishaps = ['failed', 'denied'].map((state) => {
    const { length } = folded.filter((call) => call.state === state);
    return length > 0 ? `, ${length} ${state}` : '';
  });
  const render = (call: ToolCall): ReactNode => <Step key={call.id} call={call} />;

  return (
    <>
      {folded.length > 0 && (
        <Disclosure
          summary={
            <>
              <Wrench className="size-3.5" /> {folded.length} earlier steps
              {mishaps.join('')}
            </>
          }
        >
          <div>{folded.map(render)}</div>
        </Disclosure>
      )}
      {steps.slice(folded.length).map(render)}
    </>
  );
}

const STEP_ICONS: Partial<Record<string, [LucideIcon, string]>> = {
  running: [LoaderCircle, 'animate-spin'],
  failed: [CircleAlert, 'text-bad'],
  denied: [Ban, 'text-warn'],
  interrupted: [CircleSlash, ''],
};

function Step({ call }: { call: ToolCall }): ReactNode {
  const [Icon, look] = STEP_ICONS[call.state] ?? [Wrench, ''];
  const detail = TELLING.map((key) => textAt(call.arguments, key)).find(Boolean);

  const summary = (
    <>
      <Icon className={`size-3.5 ${look}`} />
      <span className="max-w-64 shrink-0 truncate font-medium">{call.name}</span>
      {detail && <code className="truncate text-xs">{detail.slice(0, 200)}</code>}
      {call.state !== 'done' && (
        <span className={call.state === 'running' ? 'sr-only' : undefined}>{call.state}</span>
      )}
    </>
  );

  return (
    <Disclosure summary={summary}>
      <Value label="Input" value={call.arguments} />
      <Value label="Result" value={call.result} />
    </Disclosure>
  );
}

function Value({ label, value }: { label: string; value: unknown }): ReactNode {
  if (value === null || value === undefined) return null;
  return typeof value === 'string' ? (
    <Code label={label} text={value} />
  ) : (
    <Code label={label} language="json" text={JSON.stringify(value, null, 2)} />
  );
}

/** What outlasts the reply: its changes to plans, and its consultations. */
export function Outcomes({ calls }: { calls: ToolCall[] }): ReactNode {
  return calls.filter(isOutcome).map((call) => {
    const chatId = textAt(call.result, 'chatId');
    if (chatId) return <Consultation key={call.id} call={call} chatId={chatId} />;
    return call.state === 'failed' ? (
      <Refusal key={call.id} call={call} />
    ) : (
      <PlanChange key={call.id} call={call} />
    );
  });
}

function Lines({ title, children }: { title: ReactNode; children: ReactNode }): ReactNode {
  return (
    <span className="wrap-anywhere flex min-w-0 flex-1 flex-col text-muted">
      <span className="flex flex-wrap items-center gap-x-2 font-medium text-ink">{title}</span>
      {children}
    </span>
  );
}

function Consultation({ call: { state, result }, chatId }: { call: ToolCall; chatId: string }): ReactNode {
  const { agent, openConsultation } = use(SettingContext);
  const name = textAt(result, 'teammate', 'label') ?? 'a teammate';
  const teammate = useAgents().data?.find((other) => other.name === name);
  const isOwnAccount = (result as { isOwnAccount?: unknown }).isOwnAccount === true;

  const title = (
    <>
      {state === 'running' ? `Asking ${name}…` : `Asked ${name}`}
      {(state === 'failed' || state === 'interrupted') && <Badge tone="bad">No answer</Badge>}
      {isOwnAccount && <Badge tone="warn">{agent?.name ?? 'The agent'}’s own account</Badge>}
    </>
  );

  return (
    <button type="button" className={LINKED_CHIP} onClick={() => openConsultation(chatId)}>
      <Avatar agent={teammate ?? { name }} />
      <Lines title={title}>
        <span className="line-clamp-1">{textAt(result, 'request')?.trim().split('\n', 1)[0]}</span>
        <span>{isOwnAccount ? `${name} did not run.` : textAt(result, 'error')?.split('\n', 1)[0]}</span>
      </Lines>
      {state === 'running' ? (
        <LoaderCircle className="animate-spin text-muted" />
      ) : (
        <ChevronRight className="text-faint" />
      )}
    </button>
  );
}

function PlanChange({ call: { name, result } }: { call: ToolCall }): ReactNode {
  const { agent } = use(SettingContext);
  const { isAdmin } = useMe();
  const Icon = name === 'plan_cancel' ? AlarmClockOff : AlarmClock;
  const dueAt = textAt(result, 'plan', 'dueAt') ?? '';

  const content = (
    <>
      <span className="grid size-7 shrink-0 place-items-center rounded-lg bg-accent-soft text-accent">
        <Icon />
      </span>
      <Lines
        title={
          <span className="line-clamp-2">
            {PLAN_VERBS[name]}: {textAt(result, 'plan', 'message')}
          </span>
        }
      >
        <span>
          {textAt(result, 'plan', 'description')}
          {Date.parse(dueAt) > Date.now() && (
            <>
              {' '}
              · <RelativeTime time={dueAt} />
            </>
          )}
        </span>
        <span className="text-warn">{textAt(result, 'warning')}</span>
      </Lines>
    </>
  );

  if (!isAdmin || !agent) return <div className={CHIP}>{content}</div>;
  return (
    <Link to="/agents/$agent/plans" params={{ agent: agent.slug }} className={LINKED_CHIP}>
      {content}
      <ChevronRight className="text-faint" />
    </Link>
  );
}

function Refusal({ call: { name, result } }: { call: ToolCall }): ReactNode {
  return (
    <div className={CHIP}>
      <span className="grid size-7 shrink-0 place-items-center rounded-lg bg-bad-soft text-bad">
        <CircleSlash />
      </span>
      <Lines
        title={name.startsWith('plan_') ? 'A change of plans was refused' : 'A consultation was refused'}
      >
        {textAt(result) ?? JSON.stringify(result)}
      </Lines>
    </div>
  );
}
