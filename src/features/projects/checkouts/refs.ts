// Changes a checkout's refs as files, since no git of ours runs there. A name begins with `refs/`.
import { lstatSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { writeConfined } from '../../../base/confined-path.ts';
import { PACKED_REF } from '../git/ref-files.ts';
import type { Checkout } from './checkout.ts';

export async function writeRef(checkout: Checkout, name: string, value: string): Promise<void> {
  // A deleted `release/1` leaves its folder where `release` goes.
  const absolute = checkout.absolute('.git', name);
  if (lstatSync(absolute, { throwIfNoEntry: false })?.isDirectory()) await rm(absolute, { recursive: true });
  await writeConfined(checkout.workspace, checkout.inside('.git', name), `${value}\n`);
}

export async function removeRefs(checkout: Checkout, names: string[]): Promise<void> {
  if (names.length === 0) return;

  const packed = await checkout.refs.read('packed-refs');
  const rest = packed.replace(PACKED_REF, (entry, _, name) => (names.includes(name) ? '' : entry));
  if (rest !== packed) await writeConfined(checkout.workspace, checkout.inside('.git', 'packed-refs'), rest);

  for (const name of names) {
    await rm(checkout.absolute('.git', name), { force: true });
    await rm(checkout.absolute('.git', 'logs', name), { force: true });
  }
}

/** Git cannot hold both `release` and `release/1`. */
export function clashes(name: string, names: Iterable<string>): boolean {
  return [...names].some((it) => it === name || it.startsWith(`${name}/`) || name.startsWith(`${it}/`));
}

/** Does what `git fetch --prune` would. The objects are there already. Returns the branches that the source has lost. */
export async function mirrorSource(checkout: Checkout): Promise<string[]> {
  const present = await checkout.refs.list('refs/remotes', 'refs/tags');
  const wanted = new Map(
    [...(await checkout.repository.refs())].map(([name, id]) => [
      name.replace('refs/heads/', 'refs/remotes/origin/'),
      id,
    ]),
  );

  const gone = [...present.keys()].filter((it) => it.startsWith('refs/remotes/origin/') && !wanted.has(it));
  await removeRefs(checkout, gone);
  for (const name of gone) present.delete(name);

  for (const [name, id] of wanted) {
    const isDue = present.has(name) ? present.get(name) !== id : !clashes(name, present.keys());
    if (isDue) await writeRef(checkout, name, id);
  }
  return gone.map((name) => name.replace('refs/remotes/origin/', ''));
}
