// Reads and changes a checkout's refs as files, since no git of ours runs there. A name begins with `refs/`.
import { lstatSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { readConfined, writeConfined } from '../../../base/confined-path.ts';
import type { Checkout } from './checkout.ts';

const MAX_PACKED_BYTES = 64 * 2 ** 20;
const MAX_REF_BYTES = 4096;
/** An annotated tag has a second line, with the commit that it names. */
const PACKED_REF = /^(\w+) (.+)\n(?:\^\w+\n)?/gm;
const OBJECT_ID = /^([\da-f]{40}|[\da-f]{64})$/;
/** What `git check-ref-format` refuses, and a leading dash. */
const BAD_NAME = /[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/[./-]|\.lock(\/|$)|[./]$/u;

/** Object ids, by name. A ref that names another is left out. */
export async function readRefs(checkout: Checkout): Promise<Map<string, string>> {
  const packed = [...(await readPacked(checkout)).matchAll(PACKED_REF)];
  const refs = new Map(packed.map(([, id = '', name = '']) => [name, id]));

  const readLoose = async (folder: string): Promise<void> => {
    for (const entry of await readdir(checkout.absolute('.git', folder), { withFileTypes: true })) {
      const name = `${folder}/${entry.name}`;
      if (entry.isDirectory()) await readLoose(name);
      else if (entry.isFile()) refs.set(name, await readRef(checkout, name));
    }
  };
  await readLoose('refs');

  return new Map([...refs].filter(([name, id]) => !BAD_NAME.test(name) && OBJECT_ID.test(id)));
}

/** The branch that it is on, or else its commit. */
export async function readHead(checkout: Checkout): Promise<{ branch?: string; commit?: string }> {
  const text = await readRef(checkout, 'HEAD');
  return OBJECT_ID.test(text) ? { commit: text } : { branch: text.replace('ref: refs/heads/', '') };
}

export async function writeRef(checkout: Checkout, name: string, value: string): Promise<void> {
  // A deleted `release/1` leaves its folder where `release` goes.
  const absolute = checkout.absolute('.git', name);
  if (lstatSync(absolute, { throwIfNoEntry: false })?.isDirectory()) await rm(absolute, { recursive: true });
  await writeConfined(checkout.workspace, checkout.inside('.git', name), `${value}\n`);
}

export async function removeRefs(checkout: Checkout, names: string[]): Promise<void> {
  if (names.length === 0) return;

  const packed = await readPacked(checkout);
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

/** Does what `git fetch --prune` would. The objects are there already. */
export async function mirrorSource(checkout: Checkout): Promise<void> {
  const present = await readRefs(checkout);
  const wanted = new Map(
    [...(await checkout.repository.refs())]
      .filter(([name]) => /^refs\/(heads|tags)\//.test(name))
      .map(([name, id]) => [name.replace('refs/heads/', 'refs/remotes/origin/'), id]),
  );

  const gone = [...present.keys()].filter((it) => it.startsWith('refs/remotes/origin/') && !wanted.has(it));
  await removeRefs(checkout, gone);
  for (const name of gone) present.delete(name);

  for (const [name, id] of wanted) {
    const isDue = present.has(name) ? present.get(name) !== id : !clashes(name, present.keys());
    if (isDue) await writeRef(checkout, name, id);
  }
}

async function readRef(checkout: Checkout, name: string): Promise<string> {
  return (await readConfined(checkout.workspace, checkout.inside('.git', name), MAX_REF_BYTES))
    .toString()
    .trim();
}

async function readPacked(checkout: Checkout): Promise<string> {
  if (!checkout.has('.git', 'packed-refs')) return '';
  const path = checkout.inside('.git', 'packed-refs');
  return (await readConfined(checkout.workspace, path, MAX_PACKED_BYTES)).toString();
}
