import {
  type JSONRPCMessage,
  ReadBuffer,
  serializeMessage,
  type Transport,
} from '@modelcontextprotocol/client';
import type { Logger } from '../../base/logger.ts';
import type { Child } from '../../process/child.ts';

/** MCP over a program's standard streams. The library's own transport would start it outside the supervisor. */
export class ChildTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  #child: Child | undefined;

  constructor(
    private readonly spawn: () => Child,
    private readonly log: Logger,
  ) {}

  async start(): Promise<void> {
    const child = this.spawn();
    this.#child = child;

    const buffer = new ReadBuffer();
    child.stdout.on('data', (text: string) => {
      try {
        buffer.append(text);
        for (let message = buffer.readMessage(); message; message = buffer.readMessage()) {
          this.onmessage?.(message);
        }
      } catch (error) {
        this.log.warn('An MCP server printed something that is not MCP', error);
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
