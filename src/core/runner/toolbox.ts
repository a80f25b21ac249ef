import * as z from 'zod';
import { Fault, messageOf } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import type { Logger } from '../../base/logger.ts';
import type { OfferedTool } from '../../harness/contract.ts';
import type { Tool } from './ability.ts';
import type { LiveAttempt } from './live-attempt.ts';

const jsonSchemas = new WeakMap<z.ZodType, Record<string, unknown>>();

/** Binds a tool to an attempt: each call is validated, recorded, and answered even if it is refused. */
export function offer(tool: Tool, attempt: LiveAttempt, log: Logger): OfferedTool {
  const { name, description } = tool;

  return {
    name,
    description,
    inputSchema: jsonSchemaOf(tool.input),

    async call(input) {
      const id = newId();
      attempt.emit({ type: 'tool-start', id, name, input });
      const { result, text, isError } = await run(tool, input, attempt, id, log);

      // A call that the attempt's end cut short stays on record as interrupted.
      if (!attempt.signal.aborted) attempt.emit({ type: 'tool-end', id, result, isError });
      await attempt.progress.saved();
      return { text, isError };
    },
  };
}

interface Ran {
  /** For the chip, and for the agent. */
  result: unknown;
  text: string;
  isError: boolean;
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
    return { result, text: tool.toText?.(result) ?? textOf(result), isError: false };
  } catch (error) {
    if (!(error instanceof Fault) && !attempt.signal.aborted) {
      log.error(`The tool ${tool.name} failed`, error);
    }
    return refuse(messageOf(error));
  }
}

function textOf(result: unknown): string {
  return typeof result === 'string' ? result : JSON.stringify(result ?? null);
}

function jsonSchemaOf(schema: z.ZodType): Record<string, unknown> {
  let json = jsonSchemas.get(schema);
  if (!json) {
    const { $schema: _, ...rest } = z.toJSONSchema(schema, { io: 'input' });
    json = rest;
    jsonSchemas.set(schema, json);
  }
  return json;
}
