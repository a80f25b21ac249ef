import { Link2, MessagesSquare, Smartphone } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ConnectionView, PairingCode, PairingView } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction, usePages } from '../../api/queries.ts';
import { Badge, type Tone } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Section } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Empty } from '../../ui/states.tsx';
import { RelativeTime } from '../../ui/time.tsx';
import { Revocable } from './revocable.tsx';
import { Secrets } from './secrets.tsx';

const STATES: Record<string, [string, Tone]> = {
  connected: ['Connected', 'good'],
  connecting: ['Connecting', 'neutral'],
  failed: ['Not working', 'bad'],
};

export function Channels(): ReactNode {
  const channels = usePages<ConnectionView>('channels', { refreshOn: ['channels', 'agents'] });
  const pairings = usePages<PairingView>('pairings', { refreshOn: ['channels'] });
  const pair = useAction(() => api.post<PairingCode>('me/pairing-codes'));

  return (
    <>
      <Section title="Channels" description="Where agents can be reached outside this app.">
        <Rows
          query={channels}
          empty={
            <Empty icon={MessagesSquare} title="No agent has a channel">
              An admin adds one with <code>retinue connect telegram</code>, <code>retinue connect slack</code>{' '}
              or <code>retinue connect email</code>.
            </Empty>
          }
        >
          {(channel) => <Connection key={channel.agentId + channel.service} {...channel} />}
        </Rows>
      </Section>

      <Section
        title="Paired accounts"
        description="Whoever writes from one of these is that user. Agents answer nobody else."
        actions={
          <Button variant="primary" icon={Link2} isBusy={pair.isPending} onClick={() => pair.mutate()}>
            Pair an account
          </Button>
        }
      >
        <Rows query={pairings} empty={<Empty icon={Smartphone} title="No account is paired" />}>
          {({ id, account, title, user, createdAt }) => (
            <Revocable key={id} icon={Smartphone} label={`${account} on ${title}`} path={`pairings/${id}`}>
              Writes as {user} · paired <RelativeTime time={createdAt} />
            </Revocable>
          )}
        </Rows>
      </Section>

      {pair.data && (
        <Secrets
          title="Your pairing code"
          description="Send it to the bot in a private message, or open a link. It works once, within an hour, and whoever uses it becomes you."
          secrets={waysToPair(pair.data.code, channels.data ?? [])}
          onClose={pair.reset}
        />
      )}
    </>
  );
}

function waysToPair(code: string, channels: ConnectionView[]): Record<string, string> {
  const links = channels.flatMap(({ bot, pairingUrl }) =>
    pairingUrl ? [[`Link to ${bot}`, pairingUrl + code]] : [],
  );
  return { Code: code, ...Object.fromEntries(links) };
}

function Connection({ agent, title, bot, state, problem }: ConnectionView): ReactNode {
  const [label, tone] = STATES[state] ?? ['No server listens', 'warn'];

  return (
    <li className="flex items-center gap-3 px-4 py-2.5">
      <div className="wrap-anywhere min-w-0 flex-1">
        <p className="font-medium">
          {agent} on {title}
        </p>
        {bot && <p className="text-muted text-xs">{bot}</p>}
        {problem && <p className="text-bad text-sm">{problem}</p>}
      </div>
      <Badge tone={tone}>{label}</Badge>
    </li>
  );
}
