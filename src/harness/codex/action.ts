import { resolve } from 'node:path';
import { isInside } from '../../base/confined-path.ts';
import type { Action, SessionSpec } from '../contract.ts';
import type { Change, CommandApproval } from './protocol.ts';

/** The model may name any program as its shell, and only the system's own is taken for one. */
const SHELL_CALL = /^(?:\/usr|\/usr\/local|\/opt\/homebrew)?\/bin\/(?:ba|z|da)?sh -l?c (.+)$/s;
const QUOTED_PIECE = /'([^']*)'|"((?:[^"\\$`]|\\.)*)"|([\w@%+=:,./-]+)/gsy;

/** Codex has no tool to read a file with. These commands, with these options, can do nothing else. */
const READERS = [
  /^(?:cat|ls|wc|nl|pwd)(?: -[1abchlnw]+)*/,
  /^(?:head|tail)(?: -n? ?\d+)?/,
  /^sed -n '?\d+(?:,\d+)?p'?/,
  /^rg(?: -[nilF]+| --files| --hidden)*/,
];
const PLAIN_WORDS = /^(?: (?:[\w./][\w@+,./-]*|'[\w./][\w@+,./ -]*'))*$/;

export function commandAction({ kind, ...asked }: CommandApproval, spec: SessionSpec): Action {
  const script = scriptOf(asked.command ?? '');
  const cwd = resolve(spec.workspace, asked.cwd ?? '.');
  const call = { tool: 'shell', input: { command: script, cwd } };

  // Input for a running program may be anything to it, so outside the sandbox no ALLOW line may cover it.
  if (kind !== 'command' && !spec.confinement) return { ...call, kind: 'other' };

  const paths = pathsRead(script);
  if (kind === 'command' && paths) {
    return { ...call, kind: 'read', paths: [cwd, ...paths.map((path) => resolve(cwd, path))] };
  }

  const command = isInside(spec.workspace, cwd)
    ? script
    : `cd '${cwd.replaceAll("'", "'\\''")}' && ${script}`;
  return { ...call, kind: 'command', command };
}

/** What the model wrote, out of the `bash -c '…'` that Codex shows. Anything unexpected is left whole. */
export function scriptOf(command: string): string {
  const quoted = SHELL_CALL.exec(command)?.[1] ?? '';
  const pieces = [...quoted.matchAll(QUOTED_PIECE)];
  if (!quoted || pieces.map(([piece]) => piece).join('') !== quoted) return command;

  return pieces
    .map(([, single, double, bare]) => single ?? bare ?? double?.replace(/\\([$`"\\])/g, '$1'))
    .join('');
}

function pathsRead(script: string): string[] | undefined {
  const reader = READERS.find((pattern) => pattern.test(script));
  const rest = reader && script.replace(reader, '');
  // The system follows a link before it goes up, so `link/..` is not where it seems to be.
  if (rest === undefined || !PLAIN_WORDS.test(rest) || rest.includes('..')) return undefined;

  return [...rest.matchAll(/'([^']*)'|\S+/g)].map(([word, unquoted]) => unquoted ?? word);
}

export function editAction(changes: Change[]): Action {
  const paths = changes.flatMap(({ path, kind }) => (kind.move_path ? [path, kind.move_path] : [path]));
  return {
    tool: 'apply_patch',
    input: { changes },
    kind: 'edit',
    paths,
    diff: changes.map(diffOf).join('\n'),
  };
}

/** For a file that is added or deleted, Codex gives its content in place of a diff. */
function diffOf({ path, kind, diff }: Change): string {
  const marked = (sign: string): string => diff.replace(/\n$/, '').replace(/^/gm, sign);

  if (kind.type === 'add') return `--- /dev/null\n+++ ${path}\n${marked('+')}`;
  if (kind.type === 'delete') return `--- ${path}\n+++ /dev/null\n${marked('-')}`;
  return `--- ${path}\n+++ ${kind.move_path ?? path}\n${diff}`;
}
