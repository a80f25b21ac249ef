// Changes the refs of an agent's clone as files, since no git of ours runs there. A name begins with `refs/`.
import { constants, lstatSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { confinedPath, openConfined, readConfined, writeConfined } from '../../base/confined-path.ts';
import { hasFile, type Project, pathOf } from './folder.ts';

const MAX_PACKED_BYTES = 64 * 2 ** 20;
/** An annotated tag has a second line, with the commit that it names. */
const PACKED_REF = /^\w+ (.+)\n(?:\^\w+\n)?/gm;

export async function writeRef(project: Project, name: string, id: string): Promise<void> {
  const { workspace } = project.agent;
  const path = pathOf(project.name, '.git', name);

  // A deleted `release/1` leaves its folder where `release` goes.
  const absolute = confinedPath(workspace, path);
  if (lstatSync(absolute, { throwIfNoEntry: false })?.isDirectory()) await rm(absolute, { recursive: true });
  await writeConfined(workspace, path, `${id}\n`);
}

export async function removeRefs(project: Project, names: string[]): Promise<void> {
  if (names.length > 0 && hasFile(project, '.git', 'packed-refs')) {
    await removePacked(project, new Set(names));
  }

  for (const name of names) {
    await rm(confinedPath(project.agent.workspace, pathOf(project.name, '.git', name)), { force: true });
  }
}

/** Under git's own lock, since the agent may be at work in another chat. */
async function removePacked({ agent: { workspace }, name }: Project, names: Set<string>): Promise<void> {
  const path = pathOf(name, '.git', 'packed-refs');
  const lockPath = `${path}.lock`;
  const lock = await openConfined(
    workspace,
    lockPath,
    constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL,
  );

  try {
    const packed = (await readConfined(workspace, path, MAX_PACKED_BYTES)).toString();
    await lock.writeFile(packed.replace(PACKED_REF, (entry, ref) => (names.has(ref) ? '' : entry)));
    await lock.close();
    await rename(confinedPath(workspace, lockPath), confinedPath(workspace, path));
  } catch (error) {
    await lock.close();
    await rm(confinedPath(workspace, lockPath), { force: true });
    throw error;
  }
}
