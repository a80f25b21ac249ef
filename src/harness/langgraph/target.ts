import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Fault } from '../../base/errors.ts';
import type { Target } from '../contract.ts';

export interface LocalGraph {
  kind: 'local';
  language: 'javascript' | 'python';
  /** Absolute, as are the other paths. */
  file: string;
  exported: string;
  envFile: string | undefined;
  checkpointer: string | undefined;
}

export interface RunningGraph {
  kind: 'url';
  url: string;
  name: string;
}

/** What a graph is called on a server that we start, and by default on another. */
export const GRAPH_NAME = 'agent';

const USAGE = 'Write "langgraph PATH:EXPORT [env=FILE] [checkpointer=PATH]" or "langgraph URL [GRAPH]".';

/** Reads the words after `HARNESS langgraph`. Throws a `Fault` if they name nothing that could run. */
export function graphOf({ args: [first = '', ...rest], dir }: Target): LocalGraph | RunningGraph {
  if (/^https?:\/\//i.test(first)) return runningGraphOf(first, rest);

  const [, path, exported] = /^(.+):([\p{L}\p{N}_$]+)$/u.exec(first) ?? [];
  if (!path || !exported) {
    throw mistake(`"${first}" does not name a file and an export, as in ./graph.ts:graph. ${USAGE}`);
  }

  const unknown = rest.find((word) => !/^(env|checkpointer)=./.test(word));
  if (unknown !== undefined) throw mistake(`The langgraph harness does not know "${unknown}". ${USAGE}`);

  const setting = (name: string): string | undefined => {
    const value = rest.findLast((word) => word.startsWith(`${name}=`))?.slice(name.length + 1);
    return value && resolve(dir, value);
  };
  const [file, envFile] = [resolve(dir, path), setting('env')];

  const missing = [file, envFile].find((it) => it && !statSync(it, { throwIfNoEntry: false })?.isFile());
  if (missing) throw mistake(`There is no file ${missing}. Create it, or correct the HARNESS line.`);

  const language = file.endsWith('.py') ? 'python' : 'javascript';
  return { kind: 'local', language, file, exported, envFile, checkpointer: setting('checkpointer') };
}

function runningGraphOf(address: string, [name = GRAPH_NAME, ...extra]: string[]): RunningGraph {
  if (!URL.canParse(address)) throw mistake(`"${address}" is not a valid URL. ${USAGE}`);
  if (extra.length > 0) throw mistake(`The langgraph harness does not know "${extra[0]}". ${USAGE}`);

  const { origin, pathname } = new URL(address);
  return { kind: 'url', url: origin + pathname.replace(/\/+$/, ''), name };
}

function mistake(message: string): Fault {
  return new Fault('invalid', 'invalid_graph', message);
}
