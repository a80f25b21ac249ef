import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { packagePath } from '../src/base/package.ts';

const PAGES = [
  'README.md',
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  ...readdirSync(packagePath('docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => join('docs', name)),
];

const flatten = (node: Nodes): Nodes[] => [
  node,
  ...('children' in node ? node.children.flatMap(flatten) : []),
];
const nodesOf = (page: string) => flatten(fromMarkdown(readFileSync(packagePath(page), 'utf8')));

/** The anchor that GitHub gives a heading. */
function anchorOf(heading: Nodes): string {
  const words = flatten(heading).map((node) => ('value' in node ? node.value : ''));
  return words
    .join('')
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-');
}

function resolves(page: string, url: string): boolean {
  const [path, anchor] = url.split('#');
  const target = path ? join(dirname(page), path) : page;
  if (!existsSync(packagePath(target))) return false;

  return !anchor || nodesOf(target).some((node) => node.type === 'heading' && anchorOf(node) === anchor);
}

test('every relative link in the manual leads to a file, and to a heading that it has', () => {
  const links = PAGES.flatMap((page) =>
    nodesOf(page).flatMap((node) =>
      'url' in node && !URL.canParse(node.url) ? [{ page, url: node.url }] : [],
    ),
  );

  expect(links.length).toBeGreaterThan(100);
  expect(links.filter(({ page, url }) => !resolves(page, url))).toEqual([]);
});
