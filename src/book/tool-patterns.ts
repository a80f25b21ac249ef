import type { Definition } from './definition.ts';
import type { Findings } from './diagnostic.ts';
import { mistake, quote } from './mistake.ts';
import type { Book } from './parse.ts';

/** The patterns of an `ALLOW TOOL` or `DENY TOOL` line. */
export function readToolPatterns(keyword: string, content: string): string[] {
  const example = `Write SERVER_TOOL, as in "${keyword} calendar_delete_*".`;
  const patterns = splitPatterns(content);
  if (patterns.length === 0) throw mistake(`${keyword} names no tool. ${example}`);

  const wrong = patterns.find((pattern) => !/^[\w.*/-]+$/.test(pattern) || !/[_*]/.test(pattern));
  if (wrong) throw mistake(`${quote(wrong)} is no tool of a USE MCP server. ${example}`);
  return patterns;
}

function splitPatterns(content: string): string[] {
  return (
    content
      .replace(/\s#.*/, '')
      .split(/[\s,]+/)
      .map((word) => word.replace(/^["'`]|["'`]$/g, ''))
      // As harnesses spell it.
      .map((word) => word.replace(/^mcp__retinue__/, '').replace(/^mcp__(.+?)__/, '$1_'))
      .filter((word) => word !== '' && word !== 'and')
  );
}

export function matchesTool(patterns: string[], name: string): boolean {
  return patterns.some((pattern) => matches(folded(pattern).split('*'), folded(name).replaceAll('*', '_')));
}

/** Harnesses respell the punctuation of a name, each in its own way, so none of it counts. */
function folded(text: string): string {
  return text.toLowerCase().replace(/[^a-z\d*]/g, '_');
}

/** With no regular expression, which several stars would make slow on a name of a server's choosing. */
function matches([first = '', ...rest]: string[], name: string): boolean {
  const last = rest.pop();
  if (last === undefined) return name === first;
  if (!name.startsWith(first)) return false;

  let from = first.length;
  for (const piece of rest) {
    const at = name.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return name.slice(from).endsWith(last);
}

/** Reports the patterns that begin with the name of none of the agent's servers. */
export function reportIdlePatterns({ mcpServers }: Definition, book: Book, findings: Findings): void {
  const names = mcpServers.map(({ name }) => name);
  const isIdle = (pattern: string): boolean => {
    const [start = ''] = folded(pattern).split('*');
    const prefixes = names.map((name) => folded(`${name}_`));
    return !prefixes.some(
      (prefix) => start.startsWith(prefix) || (pattern.includes('*') && prefix.startsWith(start)),
    );
  };

  for (const { keyword, content, line } of book.blocks) {
    const idle = (keyword === 'ALLOW TOOL' || keyword === 'DENY TOOL') && splitPatterns(content).find(isIdle);
    if (!idle) continue;

    const hasServers = names.length > 0;
    findings.add(
      // A book with no server may be the parent of those that have one.
      keyword === 'DENY TOOL' && hasServers ? 'error' : 'warning',
      line,
      `${quote(idle)} is the tool of no server of this agent, so this line does nothing.`,
      hasServers ? `Begin it with a server's name: ${names.join(', ')}.` : 'Add the server with USE MCP.',
    );
  }
}
