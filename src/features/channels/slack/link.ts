import type { WebSocket } from 'ws';
import { z } from 'zod';
import { type CancelTimer, type Clock, SECOND_MS, systemClock } from '../../../base/clock.ts';
import { ChannelError } from '../channel.ts';
import { unconnected } from './dial.ts';

const PING_EVERY_MS = 10 * SECOND_MS;
const MAX_UNANSWERED_PINGS = 2;
const CLOSE_TIMEOUT_MS = SECOND_MS;

const SILENT = 'Slack stopped answering on its connection. Check the network and any proxy.';
const DISABLED = "Socket Mode is off. Turn it on under the Slack app's Settings, Socket Mode.";

const Frame = z.object({
  type: z.string(),
  reason: z.string().optional(),
  envelope_id: z.string().optional(),
  payload: z.unknown().optional(),
});

/** `expiring`: it still works, and Slack asks for another. */
type Ending = 'expiring' | 'closed';

/** One connection of Socket Mode. It takes envelopes in order, and acknowledges each once it has been taken. */
export class Link {
  #isGreeted = false;
  #ending: Ending | { error: unknown } | undefined;
  #onChange = (): void => {};
  #taking: Promise<void> = Promise.resolve();
  #isClosing = false;
  #unansweredPings = 0;
  #cancelPing: CancelTimer = () => {};

  constructor(
    private readonly socket: WebSocket,
    private readonly clock: Clock,
    private readonly take: (payload: unknown) => Promise<void>,
  ) {
    socket.on('open', () => this.#keepPinging());
    socket.on('message', (data) => this.#read(String(data)));
    socket.on('error', (error) => this.#end({ error: unconnected(error) }));
    socket.on('close', () => this.#end('closed'));
    for (const sign of ['message', 'ping', 'pong']) {
      socket.on(sign, () => {
        this.#unansweredPings = 0;
      });
    }
  }

  async greeted(signal: AbortSignal): Promise<void> {
    await this.#until(() => this.#isGreeted || !!this.#ending, signal);
    if (this.#isGreeted) return;
    throw typeof this.#ending === 'object' ? this.#ending.error : unconnected('no greeting');
  }

  async ended(signal: AbortSignal): Promise<Ending> {
    await this.#until(() => !!this.#ending, signal);
    if (typeof this.#ending === 'object') throw this.#ending.error;
    return this.#ending ?? 'closed';
  }

  /** What has come is still taken and acknowledged. Slack sends again whatever comes later. */
  async close(): Promise<void> {
    const { socket } = this;
    this.#isClosing = true;
    await this.#taking;
    this.#cancelPing();
    if (socket.readyState === socket.CLOSED) return;

    const cancel = systemClock.after(CLOSE_TIMEOUT_MS, () => socket.terminate());
    await new Promise((resolve) => socket.once('close', resolve).close(1000));
    cancel();
  }

  #read(text: string): void {
    const { type, reason, envelope_id, payload } = frameOf(text) ?? {};

    if (type === 'hello') {
      this.#isGreeted = true;
      this.#onChange();
    } else if (type === 'disconnect') {
      this.#end(reason === 'link_disabled' ? { error: new ChannelError('refused', DISABLED) } : 'expiring');
    } else if (envelope_id && !this.#isClosing) {
      this.#taking = this.#taking
        .then(() => this.take(payload))
        .then(() => this.socket.send(JSON.stringify({ envelope_id })))
        .catch((error) => this.#end({ error }));
    }
  }

  /** A connection that a router has forgotten looks open for ever, unless something is sent on it. */
  #keepPinging(): void {
    this.#cancelPing = this.clock.after(PING_EVERY_MS, () => {
      if (this.#unansweredPings++ < MAX_UNANSWERED_PINGS) {
        this.socket.ping();
        this.#keepPinging();
      } else {
        this.#end({ error: new ChannelError('refused', SILENT) });
        this.socket.terminate();
      }
    });
  }

  #end(ending: Ending | { error: unknown }): void {
    this.#ending ??= ending;
    this.#onChange();
  }

  #until(isOver: () => boolean, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => {
        if (!isOver() && !signal.aborted) return;
        signal.removeEventListener('abort', check);
        resolve();
      };
      this.#onChange = check;
      signal.addEventListener('abort', check);
      check();
    });
  }
}

function frameOf(text: string): z.infer<typeof Frame> | undefined {
  try {
    return Frame.parse(JSON.parse(text));
  } catch {
    // Only a frame that can be read can be acknowledged, and the connection is none the worse for it.
    return undefined;
  }
}
