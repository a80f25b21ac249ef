import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type {
  ApprovalView,
  CeilingView,
  ChangeView,
  HoldView,
  Need,
  OutageView,
  QuestionView,
  ServerView,
  TurnView,
} from '../../../../src/api.ts';
import { Approval } from '../../parts/approval.tsx';
import { BrokenBook } from '../../parts/broken-book.tsx';
import { CeilingNotice } from '../../parts/ceiling.tsx';
import { Changes } from '../../parts/changes.tsx';
import { Hold } from '../../parts/hold.tsx';
import { NeedNotice } from '../../parts/need.tsx';
import { Outage } from '../../parts/outage.tsx';
import { QuestionCard } from '../../parts/question-card.tsx';
import { StoppedTurn } from '../../parts/stopped-turn.tsx';

/** The kinds of need that can be dealt with in place. Each is given its need's `detail`. */
const CARDS: Partial<Record<string, (detail: never) => ReactNode>> = {
  approval: (approval: ApprovalView) => (
    <Approval approval={approval} aside={<OpenChat chatId={approval.chatId} />} />
  ),
  question: (question: QuestionView) => (
    <QuestionCard question={question} aside={<OpenChat chatId={question.chatId} />} />
  ),
  stopped: (turn: TurnView) => <StoppedTurn turn={turn} isAway />,
  ceiling: (ceiling: CeilingView) => <CeilingNotice ceiling={ceiling} />,
  hold: (hold: HoldView) => <Hold hold={hold} />,
  outage: (outage: OutageView) => <Outage outage={outage} />,
  'broken-book': (book: ServerView['brokenBooks'][number]) => <BrokenBook {...book} />,
  change: (change: ChangeView) => <Changes changes={[change]} />,
};

export function NeedCard({ need }: { need: Need }): ReactNode {
  return CARDS[need.kind]?.(need.detail as never) ?? <NeedNotice need={need} />;
}

function OpenChat({ chatId }: { chatId: string }): ReactNode {
  return (
    <Link
      to="/chats/$chat"
      params={{ chat: chatId }}
      className="link pointer-coarse:-my-3 pointer-coarse:py-3 shrink-0 text-sm"
    >
      Open chat
    </Link>
  );
}
