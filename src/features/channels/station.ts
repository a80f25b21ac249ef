import type { ServiceName } from '../../book/definition.ts';
import type { Core } from '../../core/core.ts';
import type { Destination } from './bindings.ts';
import type { Bot, Incoming } from './channel.ts';

/** One agent's bot, as the node that listens to it knows it. */
export interface Station {
  core: Core;
  agentId: string;
  service: ServiceName;
  botId: string;
  bot: Bot;
}

/** Where a message is answered. With no pairing, the answer must hold nothing private. */
export function placeOf(
  { agentId, botId }: Station,
  message: Incoming,
  pairingId: string | null = null,
): Destination {
  return {
    agentId,
    botId,
    place: message.place,
    pairingId: message.audience.kind === 'direct' ? pairingId : null,
  };
}
