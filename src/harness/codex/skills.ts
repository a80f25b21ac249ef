import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { isInside } from '../../base/confined-path.ts';
import type { SessionSpec } from '../contract.ts';
import type { Rpc } from '../rpc.ts';

export const SKILL_SETTINGS = {
  'skills.include_instructions': true,
  'features.omit_skill_descriptions': false,
  'features.skill_mcp_dependency_install': false,
};

const Listing = z.object({
  data: z.array(z.object({ skills: z.array(z.object({ path: z.string(), enabled: z.boolean() })) })),
});

/**
 * Codex also finds skills in the workspace and the home folder, at any time. It loads one that a message names, even
 * if it lists none. So this goes before every turn.
 */
export async function offerOnlyOurSkills(rpc: Rpc, { skillsDir, workspace }: SessionSpec): Promise<void> {
  const root = skillsDir && realpathSync(join(skillsDir, 'skills'));
  if (root) await rpc.call('skills/extraRoots/set', { extraRoots: [root] });

  const { data } = Listing.parse(await rpc.call('skills/list', { cwds: [workspace], forceReload: true }));
  const others = data.flatMap(({ skills }) => skills).filter(({ path }) => !root || !isInside(root, path));
  if (others.length === 0) return;

  for (const { path, enabled } of others) {
    if (enabled) await rpc.call('skills/config/write', { path, enabled: false });
  }
  // A running thread has not read that, nor what the process of another chat has written.
  await rpc.call('config/batchWrite', { edits: [], reloadUserConfig: true });
}
