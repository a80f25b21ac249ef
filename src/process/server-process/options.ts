import type { Environment } from '../environment.ts';

export interface ServerProcessOptions {
  /** Begins each message about it. By default, "The server". */
  name?: string;
  /** Called for each launch. The program must listen on the host and port given. */
  launch(place: ServerPlace): ServerCommand;
  /** The port to try first. By default, and if it is busy, a free one. */
  port?: number;

  /** By default, `/ok`. */
  healthPath?: string;
  /** By default, 200 to 299. */
  isHealthy?(status: number): boolean;
  /** Runs once it is healthy, and fails the start by throwing. */
  checkReady?(url: string, signal: AbortSignal): unknown;
  /** For health, and again for `checkReady`. By default, 60 seconds. */
  timeoutMs?: number;

  /** Its working folder. By default a temporary one, which is owned. */
  dir?: string;
  /** Whether `stop` removes `dir`. */
  ownsDir?: boolean;
  /** `write` is called before any launch that finds no `file` in the folder. */
  scaffold?: { file: string; write(dir: string): unknown };

  /** The whole environment. By default this process's, less what changes how a program starts. */
  env?: Environment;
  /** What the names given to `persistEnv` must begin with. */
  envPrefix?: string;

  /** Keeps its output in a file, and prints the file's path. */
  debug?: boolean;
  /** Cancels a start, or stops the server, for good. */
  signal?: AbortSignal;
  /** Called if it ends by itself after a successful start. */
  onCrash?(error: Error): void;
}

export interface ServerPlace {
  host: string;
  port: number;
  dir: string;
}

export interface ServerCommand {
  command: string;
  args?: readonly string[];
  /** By default, the server's folder. */
  cwd?: string;
  /** Added for this launch. */
  env?: Environment;
}
