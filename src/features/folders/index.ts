import { turnEnded } from '../../core/turns/end.ts';
import { on } from '../../db/signals.ts';
import type { Feature } from '../feature.ts';
import { announceFileTurn, MessageFolders } from './folders.ts';
/** Messages that are dropped into a workspace as files, and answered as files. */
export const folders: Feature = {
  name: 'folders',
  tables: { durable: ['droppedFiles'] },
  open(core) {
    return {
      handlers: [on(turnEnded, announceFileTurn)],
      loops: core.config.role === 'server' ? [new MessageFolders(core)] : [],
    };
  },
};
