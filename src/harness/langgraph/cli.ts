import { existsSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import type { Environment } from '../../process/environment.ts';
import { findProgram } from '../../process/find-program.ts';
import type { ServerCommand, ServerPlace } from '../../process/server-process/options.ts';
import { foldersAbove } from './sources.ts';
import { GRAPH_NAME, type LocalGraph } from './target.ts';

export const CONFIG_FILE = 'langgraph.json';

/** With these the server would ask LangChain's cloud for a licence, or demand a login. */
const CLOUD_VARIABLES = /^(LANGGRAPH_(AUTH|CLOUD_LICENSE_KEY)|LANGSMITH_(CONTROL_PLANE_API_KEY|TENANT_ID))$/;
/** One server answers all of an agent's chats, so a turn's token travels with its run. */
const TURN_VARIABLES = /^(RETINUE_TURN_TOKEN|PTBK_AGENTS_SERVER_USER_CHAT_WORKER_TOKEN)$/;

/**
 * Makes the JavaScript CLI live exactly as long as the server that it starts. Outliving it would hide a broken graph
 * until the time-out. Exiting first would send it a second SIGTERM, which kills it while it saves its threads.
 * Its socket, which only opens a browser, is ignored: tsx mistakes it for its own, and the CLI logs each message as an error.
 */
const CLI_PRELOAD = `data:text/javascript,${encodeURIComponent(`
  import { subscribe } from 'node:diagnostics_channel';
  subscribe('child_process', ({ process: server }) => {
    process.removeAllListeners('SIGTERM').on('SIGTERM', () => {});
    server.once('exit', (code) => process.exit(code || 1));
  });
  subscribe('net.server.socket', ({ socket }) => socket.removeAllListeners('data').resume());`)}`;

const Manifest = z.object({ bin: z.object({ langgraphjs: z.string() }) });

/** The project's own LangGraph CLI, as a program and its first arguments. */
export function findCli({ file, language }: LocalGraph, env: Environment): [string, ...string[]] {
  if (language === 'python') {
    const python =
      nearest(file, '.venv/bin/python', 'venv/bin/python', '.venv/Scripts/python.exe') ??
      findProgram('python3', env) ??
      findProgram('python', env);
    if (python) return [python, '-m', 'langgraph_cli'];
    throw notInstalled(
      `There is no Python for ${file}. Make a .venv beside it, with "langgraph-cli[inmem]" installed.`,
    );
  }

  const manifest = nearest(file, 'node_modules/@langchain/langgraph-cli/package.json');
  if (!manifest) {
    throw notInstalled(
      `The LangGraph CLI is not installed for ${file}. In its project, run "npm install --save-dev @langchain/langgraph-cli".`,
    );
  }
  const { bin } = Manifest.parse(JSON.parse(readFileSync(manifest, 'utf8')));
  return [process.execPath, '--import', CLI_PRELOAD, join(manifest, '..', bin.langgraphjs)];
}

export function commandOf(
  graph: LocalGraph,
  env: Environment,
  { host, port, dir }: ServerPlace,
): ServerCommand {
  const [command, ...first] = findCli(graph, env);
  const common = ['--host', host, '--port', String(port), '--config', join(dir, CONFIG_FILE)];
  const own = graph.language === 'python' ? ['--allow-blocking'] : [];
  return { command, args: [...first, 'dev', ...common, '--no-browser', '--no-reload', ...own] };
}

export function environmentOf(env: Environment, root: string): Environment {
  const kept = Object.entries(env).filter(
    ([name]) => !CLOUD_VARIABLES.test(name) && !TURN_VARIABLES.test(name),
  );
  const tsconfig = join(root, 'tsconfig.json');

  return {
    ...Object.fromEntries(kept),
    ...(existsSync(tsconfig) && { TSX_TSCONFIG_PATH: tsconfig }),
    LANGGRAPH_CLI_NO_ANALYTICS: '1',
    LANGGRAPH_NO_VERSION_CHECK: 'true',
    LANGGRAPH_AUTH_TYPE: 'noop',
    PYTHONDONTWRITEBYTECODE: '1',
  };
}

export function configOf(
  { language, file, exported, envFile, checkpointer }: LocalGraph,
  root: string,
  dir: string,
): object {
  return {
    ...(language === 'python'
      ? { dependencies: [root] }
      : { node_version: '20', node_loader: loaderOf(file) }),
    // The JavaScript CLI joins the path to its folder, even an absolute one.
    graphs: { [GRAPH_NAME]: `./${relative(dir, file)}:${exported}` },
    env: envFile,
    checkpointer: checkpointer && { path: checkpointer },
    // By default, any web page may read from it.
    http: { cors: { allow_origins: [] } },
  };
}

/** By default tsx runs the server as its child, and kills it if it is slow to take up a SIGTERM. */
function loaderOf(file: string): string | undefined {
  return nearest(
    file,
    'node_modules/tsx/dist/loader.mjs',
    'node_modules/.pnpm/node_modules/tsx/dist/loader.mjs',
  );
}

function nearest(file: string, ...paths: string[]): string | undefined {
  return foldersAbove(file)
    .flatMap((dir) => paths.map((path) => join(dir, path)))
    .find((path) => existsSync(path));
}

function notInstalled(message: string): Fault {
  return new Fault('unavailable', 'no_langgraph_cli', message);
}
