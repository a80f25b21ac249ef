import {
  type JSONRPCMessage,
  ReadBuffer,
  serializeMessage,
  type Transport,
} from '@modelcontextprotocol/client';
import type { McpServer } from '../../book/definition.ts';
import type { Child } from '../../process/child.ts';
import { confine } from '../../process/sandbox.ts';
import { bookProgram } from '../book-program.ts';
import type { Host, SessionSpec } from '../contract.ts';

/** MCP over a program's standard streams. The library's own transport would start it outside the supervisor. */
export class ChildTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  #child: Child | undefined;

  constructor(
    private readonly host: Host,
    private readonly spec: SessionSpec,
    private readonly server: Extract<McpServer, { kind: 'command' }>,
  ) {}

  get stderrTail(): string {
    return this.#child?.stderrTail ?? '';
  }

  async start(): Promise<void> {
    const { server, spec } = this;
    const program = bookProgram([server.command, ...server.args], server.dir, spec.env);
    if (!program) throw new Error(`the program "${server.command}" was not found`);

    const { command, args, files } = program;
    const env = { ...spec.env, RETINUE_TURN_TOKEN: undefined };
    const confinement = spec.confinement && {
      ...spec.confinement,
      readable: [...spec.confinement.readable, ...files],
    };
    const child = this.host.supervisor.spawn(
      confine({ command, args, cwd: spec.workspace, env }, confinement),
    );
    this.#child = child;

    const buffer = new ReadBuffer();
    child.stdout.on('data', (text: string) => {
      try {
        buffer.append(text);
        for (let message = buffer.readMessage(); message; message = buffer.readMessage()) {
          this.onmessage?.(message);
        }
      } catch (error) {
        this.host.log.warn(`The MCP server "${server.name}" printed something that is not MCP`, error);
        void child.stop();
      }
    });
    void child.ended.then(() => this.onclose?.());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child?.stdin.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    await this.#child?.stop();
  }
}
