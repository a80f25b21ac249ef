import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, LOOPBACK } from '../../src/process/server-process/port.ts';
import type { Bench } from '../support/bench.ts';
import { type Chatter, Client } from '../support/client.ts';
import { type Contender, PARALLEL_CHATS } from '../support/contender.ts';
import { modulesOf } from './install.ts';
import { serve, streamTurn } from './serve.ts';

const GRAPH = `
import { MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';

const configuration = { baseURL: process.env.MODEL_URL };
const model = new ChatOpenAI({ model: 'mock', apiKey: 'dummy', streaming: true, configuration });

export const graph = new StateGraph(MessagesAnnotation)
  .addNode('chat', async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
  .addEdge(START, 'chat')
  .compile();
`;

/** LangGraph's development server, with a graph of one node that calls the model. */
export function langGraph(bench: Bench, modelUrl: string): Contender {
  const cwd = bench.folder({
    'package.json': JSON.stringify({ type: 'module' }),
    'langgraph.json': JSON.stringify({ node_version: '20', graphs: { agent: './graph.ts:graph' } }),
    'graph.ts': GRAPH,
  });
  symlinkSync(modulesOf('langgraph'), join(cwd, 'node_modules'));

  const cli = join(modulesOf('langgraph'), '.bin/langgraphjs');
  const flags = ['--no-browser', '--no-reload', '--host', LOOPBACK, '-n', String(PARALLEL_CHATS)];
  const env = bench.environment({
    MODEL_URL: modelUrl,
    LANGGRAPH_CLI_NO_ANALYTICS: '1',
    LANGSMITH_TRACING: 'false',
  });

  return {
    name: 'LangGraph',
    async start() {
      const port = await freePort();
      const client = new Client(`http://${LOOPBACK}:${port}`);
      const args = [cli, 'dev', ...flags, '--port', String(port)];
      const server = await serve(bench, { args, cwd, env }, () => client.call('GET', '/ok'));
      return { ...server, newChat: () => newThread(client) };
    },
  };
}

async function newThread(client: Client): Promise<Chatter> {
  const { thread_id } = await client.call<{ thread_id: string }>('POST', '/threads', {});

  return (content) =>
    streamTurn(() =>
      client.open('POST', `/threads/${thread_id}/runs/stream`, {
        assistant_id: 'agent',
        input: { messages: [{ role: 'user', content }] },
        stream_mode: ['messages-tuple'],
      }),
    );
}
