import { z } from 'zod';
import type { Definition } from '../../book/definition.ts';
import { hostsOf } from '../../book/network-line.ts';
import { type Guards, lend } from '../../core/agents/lent-folders.ts';
import type { Limits } from '../../core/settings.ts';
import { capabilitiesOf } from '../../harness/capabilities.ts';
import { commandSandboxObstacle } from '../../harness/command-sandbox.ts';
import type { Target } from '../../harness/contract.ts';
import type { Harnesses } from '../../harness/harnesses.ts';
import { describeSpending } from './spending.ts';

export const AccessView = z
  .object({
    reads: z.string(),
    changes: z.string(),
    reaches: z.string(),
    spends: z.string(),
    warnings: z.array(z.string()).describe('Folders that are not lent, and fallbacks that are less confined'),
  })
  .meta({ id: 'Access' });
export type AccessView = z.infer<typeof AccessView>;

/** What holds a harness in: our sandbox, its own for commands, its having no shell, only approvals, or nothing. */
type Protection = 'sandbox' | 'own-sandbox' | 'no-shell' | 'approvals' | 'none';

const AND = new Intl.ListFormat('en-GB');
const HOST_WORDS: Record<string, string> = {
  any: 'any public host',
  packages: 'the common package registries',
};

interface Circumstances {
  harnesses: Harnesses;
  guards: Guards;
  /** Known only while a server runs, as is `granted`. */
  limits?: Limits;
  /** The hosts that an admin has allowed always. */
  granted?: string[];
}

/** Says in plain sentences what an agent can do on this node. */
export async function describeAccess(
  definition: Definition,
  { harnesses, guards, limits, granted = [] }: Circumstances,
): Promise<AccessView> {
  const [first, ...fallbacks] = harnesses.lineupOf(definition);
  const protection = first
    ? await protectionOf(harnesses, first, definition)
    : protectionToCome(harnesses, definition);
  const probe = first && (await harnesses.probe(first));
  // A program that never asks is not held back by PERMISSIONS.
  const heeded: Definition =
    first && !capabilitiesOf(first).asksFirst ? { ...definition, permissions: 'full' } : definition;
  const { lent, refusals } = lend(definition.folders, guards);

  const warnings = [...refusals];
  for (const target of isLoose(protection) ? [] : fallbacks) {
    if (isLoose(await protectionOf(harnesses, target, definition))) {
      warnings.push(
        `Its fallback ${target.name} runs in no sandbox, where a command can do all that the server's user can.`,
      );
    }
  }

  const writable = lent.filter(({ isWritable }) => isWritable);
  return {
    reads: describeReading(
      definition,
      protection,
      lent.map(({ path }) => path),
    ),
    changes: describeChanging(
      heeded,
      protection,
      writable.map(({ path }) => path),
    ),
    reaches: describeReach(definition, protection, granted),
    spends: describeSpending(definition, limits, probe?.usable === true && probe.billing === 'subscription'),
    warnings,
  };
}

async function protectionOf(
  harnesses: Harnesses,
  target: Target,
  { permissions }: Definition,
): Promise<Protection> {
  const { isBareModel, asksFirst } = capabilitiesOf(target);
  if (isBareModel) return 'no-shell';

  const probe = await harnesses.probe(target);
  const obstacle = await harnesses.sandboxObstacle(target, !probe.usable || probe.confinable);
  if (!obstacle || harnesses.host.sandboxMode === 'on') return 'sandbox';
  if (permissions === 'full' || !asksFirst) return 'none';

  const isOwn =
    permissions === 'workspace' &&
    probe.usable &&
    !(await commandSandboxObstacle(harnesses, target, probe.version));
  return isOwn ? 'own-sandbox' : 'approvals';
}

/** With no harness yet, only `--sandbox on` promises anything. */
function protectionToCome({ host }: Harnesses, { permissions }: Definition): Protection {
  if (host.sandboxMode === 'on') return 'sandbox';
  return permissions === 'full' ? 'none' : 'approvals';
}

function isLoose(protection: Protection): boolean {
  return protection === 'approvals' || protection === 'none';
}

function describeReading(definition: Definition, protection: Protection, folders: string[]): string {
  const { knowledge, variables } = definition;
  const own = AND.format([
    'Its workspace',
    ...(knowledge.length > 0 ? ['its knowledge'] : []),
    ...(definition.skills.length > 0 ? ['its skills'] : []),
    ...folders,
    ...(protection === 'no-shell' ? [] : variables.map((name) => `$${name}`)),
  ]);

  return {
    sandbox: `${own}. Beyond that it sees only the system's programs and settings.`,
    'own-sandbox': `${own}. Its commands also see the rest of the machine, but not the project or the home folder.`,
    'no-shell': `${own}, and no other files.`,
    approvals: `${own}. A command that is approved can read all that the server's user can, including .env and the database.`,
    none: "All that the server's user can, including .env and the database. It runs in no sandbox, and never asks.",
  }[protection];
}

function describeChanging(definition: Definition, protection: Protection, folders: string[]): string {
  const { permissions, allowedCommands } = definition;
  if (protection === 'none') return "All that the server's user can, including the books.";

  const places = AND.format(['Its workspace', ...folders]);
  const files = {
    'read-only': 'No files.',
    ask: `${places}, with approval each time.`,
    workspace: `${places}.`,
    full: `${places}.`,
  };
  if (protection === 'no-shell') return `${files[permissions]} It runs no commands.`;

  const isFree = !isLoose(protection) && (permissions === 'workspace' || permissions === 'full');
  if (isFree) {
    const sandbox = protection === 'sandbox' ? 'the sandbox' : "its harness's own sandbox";
    return `${files[permissions]} Commands run unasked, in ${sandbox}.`;
  }

  const allowed = AND.format(allowedCommands.map((words) => `"${words.join(' ')}"`));
  const rule = permissions === 'read-only' ? 'Commands are refused' : 'Commands need approval';
  const where = isLoose(protection) ? ' One that runs is in no sandbox.' : '';
  return `${files[permissions]} ${rule}${allowed && `, except for ${allowed}`}.${where}`;
}

function describeReach(definition: Definition, protection: Protection, granted: string[]): string {
  const { mcpServers, team } = definition;
  const hosts = protection === 'no-shell' ? [] : [...hostsOf(definition), ...granted];
  const named = AND.format([
    'Its model',
    ...(isLoose(protection) ? [] : [...new Set(hosts)].map((host) => HOST_WORDS[host] ?? host)),
    ...mcpServers.map(({ name }) => `the MCP server ${name}`),
    ...team.map(({ name }) => `its teammate ${name}`),
  ]);

  const rest = {
    sandbox: hosts.includes('any') ? '' : ' Another public host needs approval.',
    'own-sandbox': ' Its commands reach no other host unasked.',
    'no-shell': '',
    approvals: ' A command that runs can reach any host, this machine included.',
    none: ' It can also reach any host, this machine included.',
  };
  return `${named}.${rest[protection]}`;
}
