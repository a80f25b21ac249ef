import {
  type JSONRPCMessage,
  ReadBuffer,
  serializeMessage,
  type Transport,
} from '@modelcontextprotocol/client';
import type { Logger } from '../../base/logger.ts';
import type { Child } from '../../process/child.ts';

const MAX_MESSAGE_MIB = 10;

/** MCP over a program's standard streams. The library's own transport would start it outside the supervisor. */
export class ChildTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** Why the program was ended, if it was for what it printed. */
  problem: string | undefined;
  #child: Child | undefined;

  constructor(
    private readonly spawn: () => Child,
    private readonly log: Logger,
  ) {}

  async start(): Promise<void> {
    const child = this.spawn();
    this.#child = child;

    const buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_MIB * 2 ** 20 });
    child.stdout.on('data', (text: string) => {
      if (this.problem) return;

      try {
        buffer.append(text);
      } catch {
        this.problem = `it printed a message larger than the limit of ${MAX_MESSAGE_MIB} MiB`;
        this.log.warn(`An MCP server was ended, since ${this.problem}`);
        void child.stop();
      }
      this.#deliver(buffer);
    });
    void child.ended.then(() => this.onclose?.());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child?.stdin.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    await this.#child?.stop();
  }

  #deliver(buffer: ReadBuffer): void {
    for (;;) {
      try {
        const message = buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Many servers log here. The buffer has already moved past the line.
        this.log.debug('An MCP server printed a line that is not MCP, which was passed over');
      }
    }
  }
}
