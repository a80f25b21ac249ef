import type { Delivery, Notification } from './outbox.ts';
/** Takes deliveries to one kind of address. The outbox keeps the order, and tries again. */
export interface Carrier {
  serves(address: string): boolean;
  /** All of an address that may be shown. */
  describe(address: string): string;
  /** One try. Resolves to nothing if it arrived. */
  send(parcel: Parcel, signal: AbortSignal): Promise<Refusal | undefined>;
}

export type Parcel = Pick<Delivery, 'id' | 'agentId' | 'address' | 'attempts' | 'createdAt'> & {
  notification: Notification;
};

export interface Refusal {
  /** In our own words: whatever the network or the receiver says may repeat the secret URL. */
  error: string;
  /** Sending the same again is pointless. */
  isFinal?: boolean;
  retryAt?: number;
}
