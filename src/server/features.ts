import { access } from '../features/access/index.ts';
import { agents } from '../features/agents/index.ts';
import { approvals } from '../features/approvals/index.ts';
import { ceilings } from '../features/ceilings/index.ts';
import { channels } from '../features/channels/index.ts';
import { chats } from '../features/chats/index.ts';
import type { Feature } from '../features/feature.ts';
import { files } from '../features/files/index.ts';
import { folders } from '../features/folders/index.ts';
import { knowledge } from '../features/knowledge/index.ts';
import { mcp } from '../features/mcp/index.ts';
import { mcpServers } from '../features/mcp-servers/index.ts';
import { memory } from '../features/memory/index.ts';
import { notify } from '../features/notify/index.ts';
import { openai } from '../features/openai/index.ts';
import { people } from '../features/people/index.ts';
import { plans } from '../features/plans/index.ts';
import { projects } from '../features/projects/index.ts';
import { promptbook } from '../features/promptbook/index.ts';
import { questions } from '../features/questions/index.ts';
import { retention } from '../features/retention/index.ts';
import { search } from '../features/search/index.ts';
import { skills } from '../features/skills/index.ts';
import { status } from '../features/status/index.ts';
import { team } from '../features/team/index.ts';
import { tests } from '../features/tests/index.ts';
import { web } from '../features/web/index.ts';
import { webhooks } from '../features/webhooks/index.ts';

/** Their abilities speak to the agent in this order. */
export const FEATURES: Feature[] = [
  chats,
  agents,
  people,
  approvals,
  files,
  memory,
  plans,
  team,
  questions,
  projects,
  access,
  skills,
  knowledge,
  web,
  search,
  status,
  ceilings,
  webhooks,
  openai,
  mcp,
  channels,
  notify,
  folders,
  promptbook,
  retention,
  tests,
  // Last, so that our own tools keep their names, and its programs may read all that the harness may.
  mcpServers,
];
