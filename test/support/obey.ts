import { typed } from './cue.ts';
import { callTool, type Script } from './model.ts';

/** A message that has `obeying` call a tool. */
export const order = (tool: string, input: object = {}) => `${tool} ${JSON.stringify(input)}`;

/** A model that calls the tool that a message orders and replies with its result, and otherwise repeats the message. */
export const obeying: Script = (request) => {
  const [, tool, input] = typed(request).match(/^(\w+) (\{.*\})$/) ?? [];
  if (!tool || !input) return `Heard: ${typed(request)}`;
  return request.toolResults[0] ?? callTool(tool, JSON.parse(input));
};
