import { mkdtempSync, renameSync, rmSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/**
 * The only way to a server inside a sandbox: a socket in a private folder. The sandbox is given the listener and
 * never sees the folder, so it cannot put a link to another socket in its place.
 */
export class WayIn {
  readonly socketPath: string;
  readonly #listener: Server;
  readonly #dir = mkdtempSync(join(tmpdir(), 'retinue-in-'));

  /** `port` is where that server listens inside. */
  constructor(readonly port: number) {
    // Closing our copy of the listener removes the name that it was made under, so it gets another.
    const firstPath = join(this.#dir, 'new');
    this.socketPath = join(this.#dir, 'in');
    this.#listener = createServer().listen({ path: firstPath, exclusive: true });
    renameSync(firstPath, this.socketPath);
  }

  /** Node has no public way to give a listener to a program as it starts. */
  get descriptor(): number {
    return (this.#listener as Server & { _handle: { fd: number } })._handle.fd;
  }

  handedOver(): void {
    this.#listener.close();
  }

  remove(): void {
    this.#listener.close();
    rmSync(this.#dir, { recursive: true, force: true });
  }
}
