import type { Nodes } from 'mdast';

/**
 * A remark plug-in that fits a text's headings under the page's own, with no level skipped, for those who move by
 * headings. They keep their looks.
 */
export function remarkOutline(): (tree: Nodes) => void {
  return (tree) => {
    let depths: number[] = [];

    function visit(node: Nodes): void {
      if (node.type === 'heading') {
        depths = [...depths.filter((depth) => depth < node.depth), node.depth];
        node.data = { hProperties: { ariaLevel: depths.length + 1 } };
      } else if ('children' in node) node.children.forEach(visit);
    }

    visit(tree);
  };
}
