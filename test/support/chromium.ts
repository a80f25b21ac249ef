import { findProgram } from '../../src/process/find-program.ts';

// The headless shell is the same engine without the browser's own windows, and takes much less time.
const path = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome']
  .map((name) => findProgram(name, process.env))
  .find(Boolean);

export const CHROMIUM = {
  path,
  isMet: !!path,
  remedy: 'Chromium is missing; put chromium or google-chrome on the PATH.',
};
