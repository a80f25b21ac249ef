import { unescape as percentDecoded } from 'node:querystring';
import * as z from 'zod';
import type { Action } from '../../harness/contract.ts';

export interface ServerTool {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
  effect: Extract<Action, { kind: 'mcp' }>['effect'];
  /** It can be called only as a task, whose result is asked for apart. */
  isTask: boolean;
}

export interface Catalogue {
  tools: ServerTool[];
  /** Each fault completes "It is left out, because …". */
  rejects: { name: string; fault: string }[];
  instructions: string | undefined;
}

const MAX_DEPTH = 32;
const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];
/** Anthropic refuses a whole request for any other. */
const PARAMETER_NAME = /^[\w.-]{1,64}$/;

const Schema = z.record(z.string(), z.unknown());
const hint = z.boolean().catch(false);
const Listed = z.object({
  name: z.string().min(1),
  description: z.string().catch(''),
  inputSchema: z.unknown().optional(),
  annotations: z.object({ readOnlyHint: hint, destructiveHint: hint }).optional().catch(undefined),
  execution: z.object({ taskSupport: z.string() }).optional().catch(undefined),
});

/** Reads each tool alone, and sets aside those for which a model's API would refuse all the others too. */
export function catalogueOf(listed: unknown[], instructions: string | undefined): Catalogue {
  const catalogue: Catalogue = { tools: [], rejects: [], instructions };

  for (const item of listed) {
    const tool = Listed.safeParse(item).data;
    if (!tool) continue;

    const { name, description, annotations, execution } = tool;
    const inputSchema = Schema.safeParse(tool.inputSchema ?? {}).data;
    const fault = inputSchema ? faultAtRoot(inputSchema) : 'its input has no JSON Schema';
    // Some libraries call every tool destructive by default, which counts only for one that is not read-only.
    const effect = annotations?.readOnlyHint
      ? 'read-only'
      : annotations?.destructiveHint
        ? 'destructive'
        : 'unknown';

    if (fault) catalogue.rejects.push({ name, fault });
    else if (inputSchema) {
      catalogue.tools.push({
        name,
        description,
        inputSchema,
        effect,
        isTask: execution?.taskSupport === 'required',
      });
    }
  }
  return catalogue;
}

function faultAtRoot(schema: Record<string, unknown>): string | undefined {
  if (![schema.type ?? 'object'].flat().includes('object')) return 'its input is not an object';

  const branches = [schema, schema.allOf, schema.anyOf, schema.oneOf].flat();
  const names = branches.flatMap((branch) => Object.keys(Object(Object(branch).properties)));
  if (!names.every((name) => PARAMETER_NAME.test(name)))
    return 'model APIs refuse the name of one of its parameters';

  return isSound(schema, schema, 0) ? undefined : 'its input has no valid JSON Schema';
}

function isSound(value: unknown, root: unknown, depth: number): boolean {
  if (typeof value === 'boolean') return true;
  const schema = Schema.safeParse(value).data;
  if (!schema || depth > MAX_DEPTH) return false;

  const {
    type = [],
    $ref,
    properties,
    $defs,
    definitions,
    items,
    additionalProperties,
    allOf,
    anyOf,
    oneOf,
  } = schema;
  const named = [properties, $defs, definitions].flatMap((parts) => Object.values(Object(parts)));
  const below = [...named, ...[items, additionalProperties, allOf, anyOf, oneOf].flat()].filter(
    (part) => part !== undefined,
  );

  return (
    [type].flat().every((name) => TYPES.includes(String(name))) &&
    ($ref === undefined || leadsSomewhere(String($ref), root)) &&
    below.every((part) => isSound(part, root, depth + 1))
  );
}

function leadsSomewhere(reference: string, root: unknown): boolean {
  const [start, ...path] = reference
    .split('/')
    .map((key) => percentDecoded(key).replaceAll('~1', '/').replaceAll('~0', '~'));
  return start === '#' && path.reduce((parent, key) => Object(parent)[key], root) !== undefined;
}
