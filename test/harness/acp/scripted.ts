import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { SessionSpec } from '../../../src/harness/contract.ts';
import { scratch } from '../../support/scratch.ts';
import { rig } from '../rig.ts';
import { gemini } from './subjects.ts';

const AGENT = `
import { appendFileSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const script = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
let resume;

createInterface(process.stdin).on('line', async (line) => {
  appendFileSync('heard.jsonl', line + '\\n');
  const { id, method } = JSON.parse(line);
  if (!method) return resume();

  for (const step of script[method]?.shift() ?? [{ result: {} }]) {
    if (step.exit) process.exit(3);
    else if (step.update) send({ method: 'session/update', params: step });
    else if (!step.toolCall) send({ id, ...step });
    else {
      const options = ['allow_always', 'reject_once', 'allow_once'].map((kind) => ({ kind, optionId: kind }));
      send({ id: 'ask', method: 'session/request_permission', params: { ...step, options } });
      await new Promise((resolve) => (resume = resolve));
    }
  }
});
`;

/** For each method, the steps of its first call, its second, and so on. */
type Script = Record<string, object[][]>;

export const says = (text: string) => ({
  update: { sessionUpdate: 'agent_message_chunk', content: { text } },
});
export const stops = (stopReason = 'end_turn', more = {}) => ({ result: { stopReason, ...more } });
export const greets = (agentCapabilities: object) => [
  [{ result: { protocolVersion: 1, agentCapabilities } }],
];

/** The arguments with which Node runs an agent that does as the script says. */
export function agentProgram(script: Script) {
  const defaults = {
    initialize: greets({ loadSession: true, mcpCapabilities: { http: true } }),
    'session/new': [[{ result: { sessionId: 'one' } }]],
    'session/prompt': [[says('OK'), stops()]],
  };
  const dir = scratch({ 'agent.mjs': AGENT, 'script.json': JSON.stringify({ ...defaults, ...script }) });
  return [join(dir, 'agent.mjs'), join(dir, 'script.json')];
}

/** A session of `HARNESS acp node ...`. */
export async function scriptedAgent(script: Script, spec: Partial<SessionSpec> = {}) {
  const { open, workspace } = await rig({ ...gemini, name: 'acp', args: ['node', ...agentProgram(script)] });
  const heard = () =>
    readFileSync(join(workspace, 'heard.jsonl'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  const sent = (method?: string) => heard().filter((message) => message.method === method);
  const prompts = (): string[] => sent('session/prompt').map(({ params }) => params.prompt[0].text);

  return { ...open(spec), workspace, sent, prompts };
}
