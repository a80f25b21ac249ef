import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { PROOF_HEADER } from '../api/proof.ts';
import type { ChatEvent, FromTab, ToTab } from './protocol.ts';

const MAX_CHATS = 100;
/** The server sends something every 15 s, so a longer silence is a connection that died unnoticed. */
const SILENCE_MS = 40_000;
const FIRST_BACK_OFF_MS = 250;
const LONGEST_BACK_OFF_MS = 4000;

/** Keeps one event stream for all its tabs, since a browser allows only six connections to a server. */
export class Hub {
  /** For each tab, the last event that it has of each chat. */
  readonly #tabs = new Map<MessagePort, Map<string, number>>();
  #current: AbortController | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #failures = 0;
  #proof = '';

  add(port: MessagePort): void {
    port.onmessage = ({ data }: MessageEvent<FromTab>) => {
      // The last to speak goes last, so that past the limit it is the oldest tabs that fall silent.
      const isNew = !this.#tabs.delete(port);
      if (data.type === 'leave') return;

      this.#proof = data.proof;
      this.#tabs.set(port, new Map(data.chats));
      // A new tab may have just signed in. A chat that nobody follows any more can stay until the next stream.
      if (isNew || data.chats.length > 0 || this.#failures > 0) this.#connectIn(0);
    };
  }

  #connectIn(delayMs: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.#connect(), delayMs);
  }

  async #connect(): Promise<void> {
    const previous = this.#current;
    const current = new AbortController();
    this.#current = current;

    const parser = createParser({ onEvent: (message) => this.#deliver(message) });
    let watchdog = setTimeout(() => current.abort(), SILENCE_MS);
    try {
      const request = { signal: current.signal, headers: { [PROOF_HEADER]: this.#proof } };
      // The previous stream lasts until this one is open, so that no change falls between them.
      const response = await fetch(this.#url(), request).finally(() => previous?.abort());
      if (response.status === 401) this.#tell({ type: 'changed', subjects: ['server'] });
      if (!response.ok || !response.body) return;

      this.#failures = 0;
      this.#tell({ type: 'status', isConnected: true });
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let part = await reader.read(); !part.done; part = await reader.read()) {
        clearTimeout(watchdog);
        watchdog = setTimeout(() => current.abort(), SILENCE_MS);
        parser.feed(part.value);
      }
    } catch {
      // However the stream ended, the remedy is the same.
    } finally {
      clearTimeout(watchdog);
      if (this.#current === current) this.#reconnect();
    }
  }

  #reconnect(): void {
    this.#tell({ type: 'status', isConnected: false });
    this.#connectIn(Math.min(FIRST_BACK_OFF_MS * 2 ** this.#failures++, LONGEST_BACK_OFF_MS));
  }

  #url(): string {
    const earliest = new Map<string, number>();
    for (const chats of this.#tabs.values()) {
      for (const [id, after] of chats) earliest.set(id, Math.min(after, earliest.get(id) ?? after));
    }

    const chats = [...earliest].slice(-MAX_CHATS).map(([id, after]) => `${id}:${after}`);
    return `/api/v1/events?chats=${chats.join()}`;
  }

  #deliver({ event: name, data }: EventSourceMessage): void {
    if (name === 'changed') this.#tell({ type: 'changed', subjects: JSON.parse(data) });
    if (name !== 'chat') return;

    const event: ChatEvent = JSON.parse(data);
    for (const [port, chats] of this.#tabs) {
      const after = chats.get(event.chatId);
      if (after === undefined) continue;

      // A tab gets each stored event once and in order, whatever the stream repeats for the sake of another.
      if (event.type === 'reset') chats.delete(event.chatId);
      else if (event.id === after + 1) chats.set(event.chatId, event.id);
      else if (event.id !== null) continue;
      port.postMessage({ type: 'chat', event } satisfies ToTab);
    }
  }

  #tell(message: ToTab): void {
    for (const port of this.#tabs.keys()) port.postMessage(message);
  }
}
