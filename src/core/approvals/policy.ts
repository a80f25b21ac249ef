import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { parse } from 'shell-quote';
import { isInside } from '../../base/confined-path.ts';
import type { Definition } from '../../book/definition.ts';
import { matchesTool } from '../../book/tool-patterns.ts';
import type { Action } from '../../harness/contract.ts';

export interface Policy
  extends Pick<Definition, 'permissions' | 'allowedCommands' | 'allowedTools' | 'usesWeb'> {
  workspace: string;
  readable: string[];
  writable: string[];
  isSandboxed: boolean;
}

export type Ruling = 'allow' | 'ask' | 'deny';

/** What `PERMISSIONS` and `ALLOW` say about an action. */
export function judge(action: Action, policy: Policy): Ruling {
  const { permissions, workspace, isSandboxed } = policy;
  if (permissions === 'full' && action.kind !== 'network') return 'allow';

  const isFree = permissions === 'workspace';
  const otherwise = permissions === 'read-only' ? 'deny' : 'ask';

  switch (action.kind) {
    case 'read':
      return isSandboxed || areWithin(action.paths, workspace, policy.readable) ? 'allow' : 'ask';
    case 'edit':
      return isFree && areWithin(action.paths, workspace, policy.writable) ? 'allow' : otherwise;
    case 'command':
      return (isFree && (isSandboxed || action.isConfined)) || isAllowed(action.command, policy)
        ? 'allow'
        : otherwise;
    case 'web':
      return policy.usesWeb ? 'allow' : otherwise;
    case 'mcp':
      if (action.effect === 'read-only' || matchesTool(policy.allowedTools, action.tool)) return 'allow';
      // A tool that says nothing may well change nothing, so even for `read-only` a person decides.
      return isFree && action.effect !== 'destructive' ? 'allow' : 'ask';
    case 'network':
      return 'ask';
    case 'other':
      return otherwise;
  }
}

function areWithin(paths: string[], workspace: string, others: string[]): boolean {
  const roots = [workspace, ...others].map(realPathOf);
  // A `..` after a link leads somewhere else than it seems to, and a shell reads `~` as the home folder.
  const isPlain = (path: string): boolean => !path.startsWith('~') && !path.split(/[/\\]/).includes('..');
  const isWithin = (path: string): boolean => {
    const real = realPathOf(resolve(workspace, path));
    return real !== undefined && roots.some((root) => root !== undefined && isInside(root, real));
  };
  return paths.length > 0 && paths.every((path) => isPlain(path) && isWithin(path));
}

/** Where a path that may not exist yet really leads. A link to nowhere leads to `undefined`. */
function realPathOf(path: string): string | undefined {
  try {
    return realpathSync(path);
  } catch {
    if (isLink(path) || path === dirname(path)) return undefined;
    const parent = realPathOf(dirname(path));
    return parent && join(parent, basename(path));
  }
}

function isLink(path: string): boolean {
  try {
    return lstatSync(path).isSymbolicLink();
  } catch {
    return false;
  }
}

const SEPARATORS = new Set(['&&', '||', ';', '|', '&']);
/** Substitutions, redirections, subshells, escapes and comments can each hide a further command or a write. */
const UNCLEAR = /[`$<>(){}\\#]/;

/** Whether every part of a shell command begins with the words of some `ALLOW` line, or only enters a folder of its own. */
function isAllowed(command: string, { allowedCommands, workspace, readable }: Policy): boolean {
  const line = command.replace(/ 2>&1(?=\s|$)/g, '').replace(/\n/g, ' ; ');
  if (UNCLEAR.test(line)) return false;

  const parts: string[][] = [[]];
  for (const token of parse(line)) {
    if (typeof token === 'string') parts.at(-1)?.push(token);
    else if ('pattern' in token) parts.at(-1)?.push(token.pattern);
    else if ('op' in token && SEPARATORS.has(token.op)) parts.push([]);
    else return false;
  }

  const commands = parts.filter((words) => words.length > 0);
  const isListed = (words: string[]): boolean =>
    allowedCommands.some(
      (leading) => leading.length > 0 && leading.every((word, index) => words[index] === word),
    );
  const isEntering = ([program, folder = '-', ...rest]: string[]): boolean =>
    program === 'cd' &&
    rest.length === 0 &&
    /^[^-*?[][^*?[]*$/.test(folder) &&
    areWithin([folder], workspace, readable);

  return commands.some(isListed) && commands.every((words) => isListed(words) || isEntering(words));
}
