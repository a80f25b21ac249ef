import { eventPruner } from '../../core/chats/prune.ts';
import type { Feature } from '../feature.ts';
import { eventRoutes } from './event-routes.ts';
import { fileRoutes } from './file-routes.ts';
import { liveRoutes } from './live-routes.ts';
import { messageRoutes } from './message-routes.ts';
import { chatRoutes } from './routes.ts';
import { turnRoutes } from './turn-routes.ts';
import { chatUpkeepRoutes } from './upkeep-routes.ts';
/** Chats, their messages, files and turns, and the streams that follow them. */
export const chats: Feature = {
  name: 'chats',
  open: (core) => ({
    routes: [
      messageRoutes,
      eventRoutes,
      liveRoutes,
      chatRoutes,
      chatUpkeepRoutes,
      fileRoutes,
      turnRoutes,
    ].flatMap((routesOf) => routesOf(core)),
    loops: core.config.role === 'server' ? [eventPruner(core)] : [],
  }),
};
