// All that the web app and the commands know of what the server answers. The few values here import nothing.

export { HARNESS_NAMES, PERMISSIONS, THINKING_LEVELS } from './book/definition.ts';
export { fenceOpenedBy } from './book/fence.ts';
export type { Keyword } from './book/keywords.ts';
export { KEYWORDS, keywordAt } from './book/keywords.ts';
export type { HoldView } from './core/accounts/holds.ts';
export type { OutageView } from './core/accounts/outage-waits.ts';
export type { ActionView, ApprovalView } from './core/approvals/approval.ts';
export type { ChatView } from './core/chats/chats.ts';
export type { Delta } from './core/chats/events.ts';
export type { FileView } from './core/chats/files.ts';
export type { MessageView } from './core/chats/messages.ts';
export type { ToolCall } from './core/chats/tool-calls.ts';
export type { Role } from './core/core.ts';
export type { Need } from './core/needs.ts';
export type { User } from './core/people/users.ts';
export type { Subject } from './core/subjects.ts';
export type { TurnView, WaitingFor } from './core/turns/turn.ts';
export type { Page } from './db/paging.ts';
export type { AccessView } from './features/access/describe.ts';
export type { BookView, CheckView, TemplateView } from './features/agents/book-routes.ts';
export type { ChangedAgent, ErasureView } from './features/agents/life-routes.ts';
export type { MentionView } from './features/agents/mentions.ts';
export type { AgentView } from './features/agents/routes.ts';
export type { ReplacedView, VersionSummary, VersionView } from './features/agents/version-routes.ts';
export type { EntryView, PreviewView } from './features/agents/workspace-routes.ts';
export type { GrantView } from './features/approvals/routes.ts';
export type { CeilingView } from './features/ceilings/routes.ts';
export type { ConnectionView } from './features/channels/connections.ts';
export type { PairingCode, PairingView } from './features/channels/routes.ts';
export type { ListedMessage } from './features/chats/listed.ts';
export type { Silence, TranscriptPage } from './features/chats/transcript-routes.ts';
export type { AttemptView, ListedTurn } from './features/chats/turn-routes.ts';
export type { FilePreview } from './features/files/preview.ts';
export type { DocumentView } from './features/knowledge/document-routes.ts';
export type { ExcerptView, HitView } from './features/knowledge/reading-routes.ts';
export type { SourceView } from './features/knowledge/routes.ts';
export type { McpCheck, McpServerView } from './features/mcp-servers/routes.ts';
export type { MemoryView } from './features/memory/routes.ts';
export type { DeliveryView } from './features/notify/routes.ts';
export type { KeyView, NewKey } from './features/people/key-routes.ts';
export type { UserView } from './features/people/routes.ts';
export type { BudgetsView, BudgetView } from './features/plans/budget-routes.ts';
export type { DraftForecast } from './features/plans/forecast.ts';
export type { ChangedPlan, ListedPlan } from './features/plans/routes.ts';
export type { PlanView, SlotView } from './features/plans/view.ts';
export type {
  ChangeView,
  DiffView,
  Review,
  ReviewSent,
} from './features/projects/changes/views.ts';
export type { ProjectView } from './features/projects/routes.ts';
export type { QuestionView } from './features/questions/view.ts';
export type { Hits } from './features/search/routes.ts';
export type { ActivityDay } from './features/status/activity.ts';
export type { ActivityView } from './features/status/activity-routes.ts';
export { dollars, notesOnCost } from './features/status/cost-words.ts';
export type { InboxItem } from './features/status/inbox.ts';
export type { LogEntry } from './features/status/log-routes.ts';
export type { AgentOverview } from './features/status/overview-routes.ts';
export type { LimitsView, ServerView } from './features/status/routes.ts';
export type { ForecastView } from './features/status/spend-routes.ts';
export type { SpendView } from './features/status/spending.ts';
export type { DelegationView } from './features/team/routes.ts';
export type { MarkView } from './features/tests/mark-routes.ts';
export type { CaseReport, RunView, Tally, TestEvent, TestReport } from './features/tests/report.ts';
export type { SuiteView } from './features/tests/routes.ts';
export type { CaseDraft } from './features/tests/save-routes.ts';
export { describeDifference, describeTally, describeTotals, tellingRun } from './features/tests/words.ts';
export type { DeliveryText, WebhookDelivery } from './features/webhooks/delivery-routes.ts';
export type { NewWebhook } from './features/webhooks/routes.ts';
export type { Verdict } from './features/webhooks/rules.ts';
export type { WebhookView } from './features/webhooks/webhook.ts';
export type { ProviderView } from './ops/connect/routes.ts';
export type { Finding } from './ops/doctor/finding.ts';
