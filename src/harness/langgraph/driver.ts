import { hash } from 'node:crypto';
import { existsSync, renameSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isInside } from '../../base/confined-path.ts';
import { Fault, messageOf } from '../../base/errors.ts';
import {
  type Driver,
  failed,
  type Host,
  type Outcome,
  type SessionSpec,
  type TurnRequest,
  unusable,
} from '../contract.ts';
import { environmentOf, findCli } from './cli.ts';
import { GraphServer, type ServerSpec } from './graph-server.ts';
import { readableFor, rootOf } from './sources.ts';
import { GRAPH_NAME, graphOf, type LocalGraph } from './target.ts';
import { clearIdleThreads } from './threads.ts';
import { runTurn } from './turn.ts';

/** A LangGraph graph, on a `langgraph dev` server that we supervise or on one that is already running. */
export function langgraphDriver(host: Host): Driver {
  const servers = new Map<string, GraphServer>();

  async function run(spec: SessionSpec, request: TurnRequest): Promise<Outcome> {
    const graph = graphOf(spec);
    if (graph.kind === 'url') {
      return runTurn({ ...graph, apiKey: spec.env.LANGGRAPH_API_KEY ?? null }, spec, request);
    }

    if (graph.checkpointer && graph.language === 'javascript' && !request.conversationId) {
      request.emit({
        type: 'warning',
        message: 'Only the Python CLI reads "checkpointer=". This graph has the built-in one.',
      });
    }

    const serverSpec = serverSpecOf(graph, spec, host.projectDir);
    const server = servers.get(serverSpec.dir) ?? new GraphServer(host);
    servers.set(serverSpec.dir, server);
    return server.use(serverSpec, request.signal, async (address) => {
      const endpoint = { ...address, name: GRAPH_NAME, apiKey: null };
      const outcome = await runTurn(endpoint, spec, request);
      if (outcome.type === 'answered') {
        await clearIdleThreads(endpoint, host.clock.now()).catch((error) =>
          host.log.warn("A graph's old threads could not be cleared", error),
        );
      }
      return outcome;
    });
  }

  return {
    keepsHistory: true,
    undoesFailures: true,

    async probe(target) {
      try {
        const graph = graphOf(target);
        if (graph.kind === 'local') findCli(graph, host.environment());
        return { usable: true, billing: 'unknown', confinable: true };
      } catch (error) {
        return unusable(
          error instanceof Fault && error.kind === 'invalid' ? 'misconfigured' : 'not-installed',
          messageOf(error),
        );
      }
    },

    open: (spec) => ({
      isWarm: false,
      run: (request) =>
        run(spec, request).catch((error) =>
          request.signal.aborted ? { type: 'aborted' } : outcomeOf(error),
        ),
      close: async () => {},
    }),

    async stop() {
      await Promise.all([...servers.values()].map((server) => server.stop()));
    },
  };
}

function serverSpecOf(
  graph: LocalGraph,
  { stateDir, workspace, env, confinement }: SessionSpec,
  projectDir: string,
): ServerSpec {
  // Python keeps its threads as pickles, so what a confined graph wrote must never be loaded by an unconfined one.
  const dirFor = (file: string): string =>
    join(stateDir, hash('sha256', JSON.stringify([file, graph.exported, confinement !== null])).slice(0, 12));

  // The store must be found again in a project that was moved or restored. One that is named by the whole path is taken over.
  const dir = dirFor(isInside(projectDir, graph.file) ? relative(projectDir, graph.file) : graph.file);
  if (!existsSync(dir) && existsSync(dirFor(graph.file))) renameSync(dirFor(graph.file), dir);

  return {
    graph,
    dir,
    env: environmentOf(env, rootOf(graph, projectDir)),
    confinement: confinement && {
      ...confinement,
      writable: [workspace, dir],
      readable: readableFor(graph, projectDir).filter((path) => !confinement.hidden.includes(path)),
    },
  };
}

/** For a server that did not start. */
function outcomeOf(error: unknown): Outcome {
  const message = messageOf(error);
  const code = error instanceof Fault ? error.code : '';

  if (code === 'no_langgraph_cli') return failed('not-installed', message);
  if (message.includes('No module named langgraph_cli')) {
    return failed(
      'not-installed',
      `Install "langgraph-cli[inmem]" in the graph's Python environment. ${message}`,
    );
  }
  return failed(
    ['invalid_graph', 'server_exited', 'server_not_ready'].includes(code) ? 'misconfigured' : 'crash',
    message,
  );
}
