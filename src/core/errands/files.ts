import { readFile } from 'node:fs/promises';
import { keepUpload } from '../chats/file-store.ts';
import { bytesPathOf, insertFile, type StoredFile } from '../chats/files.ts';
import type { Core } from '../core.ts';
import type { Attempt } from '../runner/ability.ts';
import { findErrand, updateErrand } from './errand.ts';

/** Copies a delegate's files into its caller's chat and workspace, where they wait for its result. */
export async function carryBack(core: Core, attempt: Attempt, files: StoredFile[]): Promise<void> {
  for (const file of files) {
    const errand = await findErrand(core.db, attempt.chat.id);
    if (!errand) return;

    // The goal chat has no owner, even for a member's plan. The delegate's chat names the space that both work in.
    const home = { id: errand.chatId, agentId: errand.agentId, ownerId: attempt.chat.ownerId };
    const content = await readFile(bytesPathOf(core.config.dataDir, file));
    const copy = await keepUpload(core, home, { name: file.name, content });

    await attempt.write(async (tx) => {
      await insertFile(tx, copy);
      const files = JSON.stringify({ ...JSON.parse(errand.files), [file.path]: copy.id });
      await updateErrand(tx, errand, { files });
    });
  }
}
