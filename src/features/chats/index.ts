import type { Feature } from '../feature.ts';
import { eventRoutes } from './event-routes.ts';
import { liveRoutes } from './live-routes.ts';
import { messageRoutes } from './message-routes.ts';
import { chatRoutes } from './routes.ts';
import { transcriptRoutes } from './transcript-routes.ts';
import { turnRoutes } from './turn-routes.ts';
import { chatUpkeepRoutes } from './upkeep-routes.ts';
/** Chats, their messages and turns, and the streams that follow them. */
export const chats: Feature = {
  name: 'chats',
  open: (core) => ({
    routes: [
      messageRoutes,
      transcriptRoutes,
      eventRoutes,
      liveRoutes,
      chatRoutes,
      chatUpkeepRoutes,
      turnRoutes,
    ].flatMap((routesOf) => routesOf(core)),
  }),
};
