import * as z from 'zod';
import { Fault, messageOf } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import type { Logger } from '../../base/logger.ts';
import type { OfferedTool, ToolImage } from '../../harness/contract.ts';
import { recordOf } from '../../harness/recorded-result.ts';
import { Illustrated, type Tool } from './ability.ts';
import type { LiveAttempt } from './live-attempt.ts';

const jsonSchemas = new WeakMap<z.ZodType, Record<string, unknown>>();

export interface BoundTool extends OfferedTool {
  /** What the agent was told of a call that succeeded, from the record of its result. */
  retell(result: unknown): string;
}

/** Binds tools to an attempt: each call is validated, recorded, and answered even if it is refused. */
export function offer(tools: Tool[], attempt: LiveAttempt, log: Logger): BoundTool[] {
  const names = new Set<string>();

  return tools.map((tool) => {
    // An outside tool may be named like one of ours, and a model's API refuses two of one name.
    let { name } = tool;
    for (let number = 2; names.has(name); number++) name = `${tool.name}_${number}`;
    names.add(name);
    return bind(tool, name, attempt, log);
  });
}

function bind(tool: Tool, name: string, attempt: LiveAttempt, log: Logger): BoundTool {
  return {
    name,
    description: tool.description,
    inputSchema: tool.inputSchema ?? jsonSchemaOf(tool.input),
    retell: (result) => tool.toText?.(result) ?? textOf(result),
    async call(input) {
      const id = newId();
      attempt.emit({ type: 'tool-start', id, name, input });
      const { result, ...told } = await run(tool, input, attempt, id, log);

      // A call that the attempt's end cut short stays on record as interrupted.
      if (!attempt.signal.aborted) attempt.emit({ type: 'tool-end', id, result, isError: told.isError });
      await attempt.progress.saved();
      return told;
    },
  };
}

interface Ran {
  /** For the chip, and for the agent. */
  result: unknown;
  text: string;
  isError: boolean;
  images?: ToolImage[];
}

async function run(tool: Tool, input: unknown, attempt: LiveAttempt, id: string, log: Logger): Promise<Ran> {
  let reported: object | undefined;
  const report = (result: object): void => {
    reported = result;
    attempt.progress.changeCall(id, { result });
  };
  const refuse = (text: string): Ran => ({
    result: reported ? { ...reported, error: text } : text,
    text,
    isError: true,
  });

  const parsed = tool.input.safeParse(attempt.redactor.value(input ?? {}));
  if (!parsed.success) return refuse(`The input is not valid.\n${z.prettifyError(parsed.error)}`);

  try {
    const result = await tool.run(parsed.data, attempt, report);
    if (result instanceof Illustrated) return { ...result, result: recordOf(result), isError: false };
    return { result, text: tool.toText?.(result) ?? textOf(result), isError: false };
  } catch (error) {
    if (!(error instanceof Fault) && !attempt.signal.aborted) {
      log.error(`The tool ${tool.name} failed`, error);
    }
    return refuse(messageOf(error));
  }
}

export function textOf(result: unknown): string {
  return typeof result === 'string' ? result : JSON.stringify(result ?? null);
}

function jsonSchemaOf(schema: z.ZodType): Record<string, unknown> {
  let json = jsonSchemas.get(schema);
  if (!json) {
    const { $schema: _, ...rest } = z.toJSONSchema(schema, { io: 'input', override: dropIdleBounds });
    json = rest;
    jsonSchemas.set(schema, json);
  }
  return json;
}

/** Zod gives every integer these, which cost tokens and tell a model nothing. */
function dropIdleBounds({ jsonSchema }: { jsonSchema: { minimum?: number; maximum?: number } }): void {
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
}
