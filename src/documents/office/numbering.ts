import { MISSING, type Xml } from './xml.ts';

const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});
const DEEPEST = 8;

/** Word stores no numbers, only the rules for them, so they are counted here as the paragraphs go by. */
export class Numbering {
  /** By definition: lists that share one count on from each other. */
  readonly #counts = new Map<Xml, number[]>();
  /** The levels of lists that have had their own start. */
  readonly #started = new Set<Xml>();

  constructor(private readonly rules: Xml) {}

  /** The label of a list's next paragraph, such as "2.1", "(a)" or "-". With no `depth`, its style tells. */
  next(listId: string, depth: number | undefined, styleId: string | undefined): string {
    const list = this.#find('num', 'numId', listId);
    const definition = this.#definitionOf(list);
    const ofStyle = definition.all('lvl').find((level) => styleId && level.value('pStyle') === styleId);
    const at = Math.min(depth ?? Number(ofStyle?.attributes.ilvl ?? 0), DEEPEST);

    const levelAt = (index: number): Xml =>
      atDepth(list, 'lvl', index) ?? atDepth(definition, 'lvl', index) ?? MISSING;
    const startAt = (index: number): number => Number(levelAt(index).value('start') ?? 1);

    const counts = (this.#counts.get(definition) ?? []).slice(0, at + 1);
    for (let above = 0; above < at; above++) counts[above] ??= startAt(above);
    counts[at] = this.#restart(list, at) ?? (counts[at] ?? startAt(at) - 1) + 1;
    this.#counts.set(definition, counts);

    const level = levelAt(at);
    if (level.value('numFmt') === 'bullet') return `${'  '.repeat(at)}-`;

    return (level.value('lvlText') ?? '').replace(/%(\d)/g, (_, place) => {
      const format = level.at('isLgl') === MISSING ? levelAt(place - 1).value('numFmt') : 'decimal';
      return spell(counts[place - 1] ?? startAt(place - 1), format);
    });
  }

  #restart(list: Xml, depth: number): number | undefined {
    const override = atDepth(list, 'lvlOverride', depth);
    const start = override?.value('startOverride');
    if (!override || start === undefined || this.#started.has(override)) return undefined;

    this.#started.add(override);
    return Number(start);
  }

  /** A definition may only point to the one that a list style has. */
  #definitionOf(list: Xml): Xml {
    const own = this.#find('abstractNum', 'abstractNumId', list.value('abstractNumId'));
    const style = own.value('numStyleLink');
    return (style && this.rules.children.find((other) => other.value('styleLink') === style)) || own;
  }

  #find(name: string, key: string, id: string | undefined): Xml {
    return this.rules.children.find((rule) => rule.name === name && rule.attributes[key] === id) ?? MISSING;
  }
}

function atDepth(parent: Xml, name: string, depth: number): Xml | undefined {
  return parent.all(name).find(({ attributes }) => Number(attributes.ilvl) === depth);
}

/** A number in one of Word's formats. Those of other scripts are given in digits. */
export function spell(number: number, format = 'decimal'): string {
  if (format === 'none') return '';
  if (format === 'decimalZero') return String(number).padStart(2, '0');
  if (!(number > 0 && number < 4000) || !/Letter|Roman/.test(format)) return String(number);

  const letters = format.endsWith('Roman')
    ? romanOf(number)
    : String.fromCharCode(97 + ((number - 1) % 26)).repeat(Math.ceil(number / 26));
  return format.startsWith('upper') ? letters.toUpperCase() : letters;
}

function romanOf(number: number): string {
  const [sign, worth] = ROMAN.find(([, worth]) => worth <= number) ?? [];
  return worth ? sign + romanOf(number - worth) : '';
}
