export interface Surface {
  commands: Record<string, Record<string, 'required' | 'optional'>>;
  /** By their kind, such as `keyword`. */
  names: Record<string, string[]>;
  openapi: {
    paths: Record<string, Record<string, Operation>>;
    components: { schemas: Record<string, Schema> };
  };
}

interface Operation {
  parameters?: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: Content;
  responses?: Record<string, Content>;
}

interface Content {
  content?: Record<string, { schema: Schema }>;
}

interface Schema {
  $ref?: string;
  type?: string | string[];
  enum?: unknown[];
  const?: unknown;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

/** Whether the caller writes it or reads it. */
type Side = 'input' | 'output';

/** What a user of `before` could trip over in `after`. Additions are not among it. */
export function breaksBetween(before: Surface, after: Surface): string[] {
  const [old, now] = [new Terms(before), new Terms(after)];

  // The parts of what is wholly gone, or wholly new, go without saying.
  const removed = [...old.offers].filter(([offer, whole]) => !now.has(offer, whole) && now.has(whole));
  const demanded = [...now.demands].filter(([demand, whole]) => !old.demands.has(demand) && old.has(whole));

  return [
    ...removed.map(([offer]) => `Removed: ${offer}`),
    ...demanded.map(([demand]) => `Newly required: ${demand}`),
  ];
}

/** A surface taken apart into single offers and demands, each with the whole that it is part of. */
class Terms {
  readonly offers = new Map([['', '']]);
  readonly demands = new Map<string, string>();
  /** The places that hold any value of their type, and so offer each. */
  readonly #open = new Set<string>();
  readonly #schemas: Record<string, Schema>;

  constructor({ commands, names, openapi }: Surface) {
    this.#schemas = openapi.components.schemas;

    for (const [kind, list] of Object.entries(names)) {
      for (const name of list) this.#offer('', `${kind} ${name}`);
    }

    for (const [command, inputs] of Object.entries(commands)) {
      this.#offer('', command);
      for (const [input, need] of Object.entries(inputs)) this.#offer(command, input, need === 'required');
    }

    for (const [path, operations] of Object.entries(openapi.paths)) {
      for (const [method, operation] of Object.entries(operations)) {
        this.#addRoute(`${method.toUpperCase()} ${path.replace(/\{\w+\}/g, '{}')}`, operation);
      }
    }
  }

  has(offer: string, whole = '') {
    return this.offers.has(offer) || this.#open.has(whole);
  }

  #offer(whole: string, part: string, isDemanded = false) {
    const place = whole ? `${whole} > ${part}` : part;
    this.offers.set(place, whole);
    if (isDemanded) this.demands.set(place, whole);
    return place;
  }

  #addRoute(route: string, { parameters = [], requestBody, responses = {} }: Operation) {
    const schemasOf = ({ content = {} }: Content) => Object.values(content).map(({ schema }) => schema);
    this.#offer('', route);

    for (const { name, in: where, required, schema } of parameters) {
      if (where !== 'path') {
        this.#addSchemas(this.#offer(route, `${where} ${name}`, required), [schema], 'input');
      }
    }

    if (requestBody) this.#addSchemas(this.#offer(route, 'body', true), schemasOf(requestBody), 'input');

    for (const [status, response] of Object.entries(responses)) {
      this.#addSchemas(this.#offer(route, `answer ${status}`), schemasOf(response), 'output');
    }
  }

  /** `schemas` are alternatives. `entered` keeps a schema that holds itself from being followed for ever. */
  #addSchemas(place: string, schemas: Schema[], side: Side, entered = new Set<string>()) {
    const inside = new Set(entered);
    const branches = schemas.flatMap((schema) => this.#branchesOf(schema, entered, inside));
    for (const branch of branches) this.#addValues(place, branch, side);

    const items = branches.flatMap((branch) => branch.items ?? []);
    if (items.length > 0) this.#addSchemas(this.#offer(place, '[]'), items, side, inside);

    const objects = branches.filter(({ type }) => type === 'object');
    for (const name of new Set(objects.flatMap(({ properties = {} }) => Object.keys(properties)))) {
      const isRequired = objects.every(({ required }) => required?.includes(name));
      const field = this.#offer(place, name, side === 'input' && isRequired);
      if (side === 'output' && isRequired) this.#offer(field, '(always there)');

      const alternatives = objects.flatMap(({ properties }) => properties?.[name] ?? []);
      this.#addSchemas(field, alternatives, side, inside);
    }
  }

  #addValues(place: string, schema: Schema, side: Side) {
    const values = schema.enum ?? ('const' in schema ? [schema.const] : undefined);

    for (const type of [schema.type ?? []].flat()) {
      const typed = this.#offer(place, `(${type === 'integer' ? 'number' : type})`);
      for (const value of values ?? []) this.#offer(typed, JSON.stringify(value));

      if (!values) this.#open.add(typed);
      if (!values && side === 'input') this.#offer(typed, 'any');
    }
  }

  #branchesOf(schema: Schema, entered: Set<string>, inside: Set<string>): Schema[] {
    const name = schema.$ref?.split('/').at(-1);
    if (name && entered.has(name)) return [];
    if (name) inside.add(name);

    const parts = name ? [this.#schemas[name] ?? {}] : (schema.anyOf ?? schema.oneOf ?? schema.allOf);
    return parts?.flatMap((part) => this.#branchesOf(part, entered, inside)) ?? [schema];
  }
}
