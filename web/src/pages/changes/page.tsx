import { useParams } from '@tanstack/react-router';
import { type ReactNode, useMemo, useState } from 'react';
import type { ChangeView } from '../../../../src/api.ts';
import { useApi } from '../../api/queries.ts';
import { Button } from '../../ui/button.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Page } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Tabs } from '../../ui/tabs.tsx';
import { Actions } from './actions.tsx';
import { Comments } from './comments.tsx';
import { ChangeDiff } from './diff.tsx';
import { belongsTo, type Scope, useDraft } from './draft.ts';
import { Commits, Facts } from './facts.tsx';
import { isActive } from './status.tsx';

type Tab = 'all' | 'new' | 'uncommitted';

export function ChangePage(): ReactNode {
  const { change: id = '' }: { change?: string } = useParams({ strict: false });
  // Never from an earlier visit, since the page stays with the first head that it shows.
  const query = useApi<ChangeView>(`changes/${encodeURIComponent(id)}`, {
    refreshOn: ['changes'],
    gcTime: 0,
  });

  return (
    <Loaded isPage query={query}>
      {(change) => <Reading key={change.id} latest={change} />}
    </Loaded>
  );
}

/** A revision never replaces the diff under the reader's eyes: it is announced, and shown when they ask. */
function Reading({ latest }: { latest: ChangeView }): ReactNode {
  const [read, setRead] = useState({ change: latest, since: earlierHead(latest) });
  const [chosen, choose] = useState<Tab>('all');
  const state = useDraft(latest.id);
  const [draft, drafting] = state;

  const isStale = read.change.head !== latest.head;
  const change = isStale ? read.change : latest;
  const hasUncommitted = !isStale && change.uncommitted.length > 0;
  const tabs = {
    ...((change.totals.commits > 0 || !hasUncommitted) && { all: 'Whole change' }),
    ...(read.since && { new: 'What is new' }),
    ...(hasUncommitted && { uncommitted: 'Uncommitted' }),
  };
  const tab = chosen in tabs ? chosen : 'all' in tabs ? 'all' : 'uncommitted';

  const { head } = change;
  const scope = useMemo(
    (): Scope =>
      ({ all: { head }, new: { head, since: read.since }, uncommitted: { head, uncommitted: true } })[tab],
    [head, read.since, tab],
  );

  function catchUp(): void {
    setRead({ change: latest, since: change.totals.commits > 0 ? head : undefined });
    choose('new');
  }

  return (
    <Page title={change.title} actions={isActive(latest) && <Actions change={change} isStale={isStale} />}>
      <Facts change={latest} />
      {isStale && (
        <Notice
          tone="accent"
          className="sticky top-2 z-10"
          title="The agent has revised this change since you opened it."
          actions={
            <Button size="sm" onClick={catchUp}>
              Show what is new
            </Button>
          }
        />
      )}
      <Commits change={change} />
      <div>
        <Tabs<Tab> label="Diff" tabs={tabs} value={tab} onChange={choose}>
          {tab === 'uncommitted' && (
            <Notice tone="warn" className="mt-4">
              This work is only in the agent's checkout. Ask the agent to commit whatever you want to keep.
            </Notice>
          )}
          <ChangeDiff
            key={`${tab} ${head}`}
            changeId={change.id}
            scope={scope}
            comments={draft.comments.filter((comment) => belongsTo(comment, scope))}
            drafting={isActive(latest) ? drafting : undefined}
          />
        </Tabs>
      </div>
      <Comments change={latest} scope={scope} state={state} />
    </Page>
  );
}

/** The head that was last commented on, if the change has been revised since. */
function earlierHead({ isRevised, reviewedHead, head }: ChangeView): string | undefined {
  return isRevised && reviewedHead && reviewedHead !== head ? reviewedHead : undefined;
}
