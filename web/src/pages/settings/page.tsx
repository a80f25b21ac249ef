import { useNavigate, useSearch } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { useMe } from '../../api/session.ts';
import { Page } from '../../ui/page.tsx';
import { Tabs } from '../../ui/tabs.tsx';
import { Account } from './account.tsx';
import { Channels } from './channels.tsx';
import { Deliveries } from './deliveries.tsx';
import { Doctor } from './doctor.tsx';
import { Keys } from './keys.tsx';
import { Limits } from './limits.tsx';
import { Logs } from './logs.tsx';
import { McpServers } from './mcp-servers.tsx';
import { Users } from './users.tsx';
import { Webhooks } from './webhooks.tsx';

const TABS = [
  { id: 'account', name: 'Account', Panel: Account, isForMembers: true },
  { id: 'doctor', name: 'Health', Panel: Doctor },
  { id: 'users', name: 'Users', Panel: Users },
  { id: 'keys', name: 'Keys', Panel: Keys, isForMembers: true },
  { id: 'channels', name: 'Channels', Panel: Channels, isForMembers: true },
  { id: 'connections', name: 'Connections', Panel: Connections },
  { id: 'limits', name: 'Limits', Panel: Limits },
  { id: 'logs', name: 'Logs', Panel: Logs },
];

export function SettingsPage(): ReactNode {
  const { isAdmin } = useMe();
  const navigate = useNavigate();
  const { tab } = useSearch({ strict: false });

  const tabs = TABS.filter(({ isForMembers }) => isAdmin || isForMembers);
  const { id = 'account', Panel = Account } = tabs.find((other) => other.id === tab) ?? {};

  return (
    <Page title="Settings">
      {/* Scrolled sideways, the last tabs would be out of sight on a phone. */}
      <div className="**:[[role=tablist]]:flex-wrap">
        <Tabs
          label="Settings"
          tabs={Object.fromEntries(tabs.map((other) => [other.id, other.name]))}
          value={id}
          onChange={(next) => navigate({ to: '.', search: { tab: next }, replace: true })}
        >
          <div className="flex flex-col gap-8 pt-6">
            <Panel />
          </div>
        </Tabs>
      </div>
    </Page>
  );
}

function Connections(): ReactNode {
  return (
    <>
      <McpServers />
      <Webhooks />
      <Deliveries />
    </>
  );
}
