import type { Feature } from '../feature.ts';
import { folderAbility } from './folders.ts';

/** `USE FOLDER`. */
export const access: Feature = {
  name: 'access',
  open: (core) => ({ ability: folderAbility(core) }),
};
