import { findProgram } from '../../src/process/find-program.ts';

const path = ['chromium', 'chromium-browser', 'google-chrome']
  .map((name) => findProgram(name, process.env))
  .find(Boolean);

export const CHROMIUM = {
  path,
  isMet: !!path,
  remedy: 'Chromium is missing; put chromium or google-chrome on the PATH.',
};
