import { Parser } from 'htmlparser2';

/** Names have no prefix, since each program chooses its own. Of `id` and `r:id`, the second is kept. */
export class Xml {
  readonly children: Xml[] = [];
  text = '';

  constructor(
    readonly name = '',
    readonly attributes: Partial<Record<string, string>> = {},
  ) {}

  /** Follows a path of first children. What is missing is an empty element, whose name is empty too. */
  at(...path: string[]): Xml {
    return path.reduce(
      (parent: Xml, name) => parent.children.find((it) => it.name === name) ?? MISSING,
      this,
    );
  }

  /** The outermost descendants that have one of the names. */
  all(...names: string[]): Xml[] {
    return this.children.flatMap((child) => (names.includes(child.name) ? [child] : child.all(...names)));
  }

  /** The `val` attribute at a path, in which these formats keep most settings. */
  value(...path: string[]): string | undefined {
    return this.at(...path).attributes.val;
  }
}

export const MISSING = new Xml();

/** Gives the root element. */
export function parseXml(source: string): Xml {
  const top = new Xml();
  const open = [top];

  const parser = new Parser(
    {
      onopentag(name, attributes) {
        const element = new Xml(localName(name), localised(attributes));
        // A fallback says again, for old programs, what its neighbour has said.
        if (element.name !== 'Fallback') open.at(-1)?.children.push(element);
        open.push(element);
      },
      onclosetag: () => void open.pop(),
      ontext(text) {
        (open.at(-1) ?? top).text += text;
      },
    },
    { xmlMode: true },
  );
  parser.end(source);
  return top.children[0] ?? MISSING;
}

function localised(attributes: Record<string, string>): Record<string, string> {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.includes(':')) attributes[localName(name)] = value;
  }
  return attributes;
}

function localName(name: string): string {
  return name.slice(name.indexOf(':') + 1);
}
