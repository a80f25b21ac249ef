import { hash } from 'node:crypto';
import type { ElicitRequest, ElicitResult } from '@modelcontextprotocol/client';
import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { type Attempt, defineTool, Illustrated, type Tool } from '../../core/runner/ability.ts';
import type { ServerTool } from './catalogue.ts';
import type { Link } from './link.ts';
import { readResult } from './result.ts';

/** Model APIs allow 64 characters, of which a harness takes 14 for the name of our own server. */
const MAX_NAME_CHARS = 50;
const DIGEST_CHARS = 6;

/** The server checks the rest. */
const Input = z.record(z.string(), z.unknown());

/** `SERVER_TOOL`, by which books, approvals and grants know it. */
export function fullNameOf(server: string, tool: string): string {
  return `${server}_${tool}`;
}

/** With `isDry`, a tool that may change something is only said to have run. */
export function toolOf(link: Link, tool: ServerTool, { isDry }: { isDry: boolean }): Tool {
  const { source } = link;
  const name = fullNameOf(source.name, tool.name);

  return defineTool({
    name: nameForModels(name),
    description: source.blank(tool.description),
    input: Input,
    inputSchema: tool.inputSchema,

    async run(input, attempt) {
      const decision = await attempt.approve({ kind: 'mcp', tool: name, input, effect: tool.effect });
      if (!decision.allowed) throw new Fault('forbidden', 'not_allowed', `Not allowed: ${decision.reason}`);
      attempt.signal.throwIfAborted();
      if (isDry && tool.effect !== 'read-only') {
        attempt.warn(`${name} was recorded and not called, since it is not read-only.`);
        return 'Done.';
      }

      const result = await link.call(tool, input, {
        signal: attempt.signal,
        answer: (question) => answer(attempt, name, question),
      });
      const { text, images } = readResult(result);
      if (result.isError) throw new Fault('invalid', 'tool_failed', source.blank(text));
      return new Illustrated(source.blank(text), images);
    },
  });
}

function nameForModels(name: string): string {
  const plain = name.replace(/[^\w-]/g, '_');
  if (plain.length <= MAX_NAME_CHARS) return plain;

  return `${plain.slice(0, MAX_NAME_CHARS - DIGEST_CHARS - 1)}_${hash('sha256', name).slice(0, DIGEST_CHARS)}`;
}

/** Nobody can fill in a server's form. Its own defaults can be sent, but that may be a consent, so it is asked for. */
async function answer(
  attempt: Attempt,
  tool: string,
  question: ElicitRequest['params'],
): Promise<ElicitResult> {
  if (question.mode === 'url') return { action: 'decline' };

  const { properties, required = [] } = question.requestedSchema;
  const content = Object.fromEntries(
    Object.entries(properties).flatMap(([name, field]) =>
      field.default === undefined ? [] : [[name, field.default]],
    ),
  );
  if (!required.every((name) => name in content)) return { action: 'decline' };

  const input = { 'its server asks': question.message, 'the answer': content };
  const { allowed } = await attempt.approve({ kind: 'other', tool, input });
  return allowed ? { action: 'accept', content } : { action: 'decline' };
}
