type Schema = Record<string, unknown>;

const COMBINATORS = ['allOf', 'anyOf', 'oneOf'];
/** OpenAI and Anthropic refuse a whole request for one of these at the root of one tool. */
const NOT_AT_ROOT = [...COMBINATORS, '$ref', 'enum', 'const', 'not', 'if', 'then', 'else'];
/** They mean nothing to a model, and some servers refuse them. */
const NOTES = ['$schema', '$id', '$comment'];
const MAX_DEPTH = 32;
/** Of the parts that one schema refers to. A few that refer to each other twice would otherwise fill the memory. */
const MAX_COPIES = 100;
const DEFINITION = /^#\/(\$defs|definitions)\/[^/]+$/;

interface Source {
  root: Schema;
  copiesLeft: number;
}

const shapes = new WeakMap<Schema, Schema>();

/**
 * A tool's schema in the form that every provider takes: a plain object at the root, and nothing left implicit
 * below. It may allow more than the original, which is safe, since the tool checks its own input.
 */
export function shaped(schema: Schema): Schema {
  let shape = shapes.get(schema);
  if (!shape) {
    shape = explicit(flattened(schema, schema, 0), { root: schema, copiesLeft: MAX_COPIES }, []);
    shapes.set(schema, shape);
  }
  return shape;
}

/** For a provider that refuses even that: only the keywords that the first APIs for tools had, and one type a value. */
export function basic(schema: Schema): Schema {
  const root = shaped(schema);
  const source = { root, copiesLeft: MAX_COPIES };

  const reduced = (part: Schema, above: unknown[]): Schema => {
    const target = copyOf(part.$ref, source, above);
    const alternatives = COMBINATORS.flatMap((key) => part[key]).filter(isSchema);
    const chosen = target ?? alternatives.find(({ type }) => type !== 'null');
    const { description } = part;
    if (chosen && !part.type)
      return reduced({ ...chosen, description: description ?? chosen.description }, [...above, chosen]);

    const type = [part.type].flat().find((name) => name && name !== 'null');
    const properties = Object.entries(isSchema(part.properties) ? part.properties : {});
    return {
      type,
      description,
      ...(type === 'string' && { enum: part.enum }),
      ...(type === 'array' && { items: reduced(Object(part.items), above) }),
      ...(type === 'object' && {
        properties: Object.fromEntries(
          properties.map(([name, each]) => [name, reduced(Object(each), above)]),
        ),
        required: part.required,
      }),
    };
  };
  return reduced(root, []);
}

/** One object with the properties of all the alternatives. */
function flattened(schema: Schema, root: Schema, depth: number): Schema {
  const branchesOf = (value: unknown): Schema[] =>
    // Each level may refer to the root again, so few are followed.
    depth < 4 && Array.isArray(value)
      ? value.filter(isSchema).map((part) => flattened(part, root, depth + 1))
      : [];
  const musts = [schema, ...branchesOf([referent(schema.$ref, root)]), ...branchesOf(schema.allOf)];
  const choices = [...branchesOf(schema.anyOf), ...branchesOf(schema.oneOf)];

  const variants = new Map<string, Map<string, unknown>>();
  for (const { properties } of [...musts, ...choices]) {
    for (const [name, value] of Object.entries(isSchema(properties) ? properties : {})) {
      variants.set(name, (variants.get(name) ?? new Map()).set(JSON.stringify(value), value));
    }
  }
  const properties = [...variants].map(([name, byText]) => {
    const values = [...byText.values()];
    return [name, values.length > 1 ? { anyOf: values } : values[0]];
  });

  const common = choices
    .flatMap(requiredOf)
    .filter((name) => choices.every((one) => requiredOf(one).includes(name)));
  const required = [...new Set([...musts.flatMap(requiredOf), ...common])];
  const rest = Object.entries(schema).filter(([key]) => !NOT_AT_ROOT.includes(key));
  return {
    ...Object.fromEntries(rest),
    type: 'object',
    properties: Object.fromEntries(properties),
    required,
  };
}

function explicit(value: unknown, source: Source, above: unknown[]): Schema {
  // `true` stands for any value, but Ollama and Gemini read only objects.
  if (!isSchema(value) || above.length > MAX_DEPTH) return {};

  const below = (part: unknown): Schema => explicit(part, source, [...above, value]);
  const { $ref, ...beside } = value;
  // Gemini follows a reference only to a definition, and the root that the others point into has been rebuilt.
  if ($ref !== undefined && !(DEFINITION.test(String($ref)) && referent($ref, source.root))) {
    return { ...below(copyOf($ref, source, above)), ...below(beside) };
  }

  const schema = Object.fromEntries(Object.entries(value).filter(([key]) => !NOTES.includes(key)));
  for (const key of ['properties', '$defs', 'definitions']) {
    const parts = schema[key];
    if (!isSchema(parts)) continue;
    schema[key] = Object.fromEntries(Object.entries(parts).map(([name, part]) => [name, below(part)]));
  }
  for (const key of COMBINATORS) {
    const parts = schema[key];
    if (Array.isArray(parts)) schema[key] = parts.map(below);
  }
  if (isSchema(schema.additionalProperties)) schema.additionalProperties = below(schema.additionalProperties);

  // OpenAI and Gemini refuse an array that does not say what it holds, and Anthropic the old form of a tuple.
  if ([schema.type].flat().includes('array')) {
    schema.items = Array.isArray(schema.items) ? { anyOf: schema.items.map(below) } : below(schema.items);
  }

  // Gemini's lists of values are each of one type.
  const values: unknown[] = Array.isArray(schema.enum) ? schema.enum : [];
  const kinds = new Set(values.filter((each) => each !== null).map((each) => typeof each));
  if (kinds.size > 1) {
    schema.anyOf = values.map((each) => ({ enum: [each] }));
    delete schema.enum;
    delete schema.type;
  }

  // Gemini refuses a required name that is no property.
  const { properties } = schema;
  const required = requiredOf(schema).filter((name) => !isSchema(properties) || name in properties);
  if (required.length > 0) schema.required = required;
  else delete schema.required;
  return schema;
}

/** What the reference points to, unless it lies within that itself. */
function copyOf(reference: unknown, source: Source, above: unknown[]): Schema | undefined {
  const part = referent(reference, source.root);
  return isSchema(part) && !above.includes(part) && source.copiesLeft-- > 0 ? part : undefined;
}

function referent(reference: unknown, root: Schema): unknown {
  if (typeof reference !== 'string' || !reference.startsWith('#/')) return undefined;

  const path = reference.slice(2).split('/');
  return path.reduce<unknown>(
    (parent, key) => Object(parent)[key.replaceAll('~1', '/').replaceAll('~0', '~')],
    root,
  );
}

function requiredOf({ required }: Schema): string[] {
  return Array.isArray(required) ? required.filter((name) => typeof name === 'string') : [];
}

function isSchema(value: unknown): value is Schema {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
