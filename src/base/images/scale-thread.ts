import { parentPort, workerData } from 'node:worker_threads';
import { scale } from './scale.ts';

try {
  parentPort?.postMessage(scale(workerData));
} catch (error) {
  // The decoder traps on a damaged file, and gives no reason.
  if (!(error instanceof Error && error.name === 'RuntimeError')) throw error;
  parentPort?.postMessage(null);
}
