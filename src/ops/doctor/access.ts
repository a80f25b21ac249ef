import { count } from '../../base/text.ts';
import { guardsOf } from '../../core/agents/lent-folders.ts';
import { type Library, sourcesOf } from '../../core/agents/library.ts';
import { grantedHosts } from '../../core/approvals/grants.ts';
import type { Core } from '../../core/core.ts';
import { describeAccess } from '../../features/access/index.ts';
import type { Harnesses } from '../../harness/harnesses.ts';
import type { Config } from '../../server/config.ts';
import { type Finding, finding } from './finding.ts';

const MOST_AGENTS = 20;

/** What each agent can read, change, reach and spend. Of a great many, only the first and those with a warning. */
export async function examineAccess(
  { projectDir, database }: Config,
  library: Library,
  harnesses: Harnesses,
  running?: Pick<Core, 'agents' | 'db' | 'settings'>,
): Promise<Finding[]> {
  const definitions = library.entries.flatMap(({ definition }) => definition ?? []);
  const guards = guardsOf(projectDir, { database, definitions, sources: sourcesOf(library) });

  const all = await Promise.all(
    definitions.map(async (definition) => {
      const agent = running?.agents.list().find(({ slug }) => slug === definition.slug);
      const { reads, changes, reaches, spends, warnings } = await describeAccess(definition, {
        harnesses,
        guards,
        limits: running?.settings.current,
        granted: running && agent && (await grantedHosts(running.db, agent.id)),
      });
      const lines = [
        `Reads: ${reads}`,
        `Changes: ${changes}`,
        `Reaches: ${reaches}`,
        `Spends: ${spends}`,
        ...warnings,
      ];
      return finding(definition.name, warnings.length > 0 ? 'warning' : 'ok', lines.join('\n'));
    }),
  );

  const shown = all.filter(({ status }, at) => at < MOST_AGENTS || status !== 'ok');
  const rest = `The same is on each agent's page in the web app, also for the ${count(all.length - shown.length, 'other')}.`;
  return shown.length < all.length ? [...shown, finding('Agents', 'ok', rest)] : shown;
}
