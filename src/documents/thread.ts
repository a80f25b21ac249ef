import { parentPort } from 'node:worker_threads';
import { messageOf } from '../base/errors.ts';
import { type Conversion, convert } from './convert.ts';

parentPort?.on('message', (conversion: Conversion) => {
  convert(conversion).then(
    (pages) => parentPort?.postMessage({ pages }),
    (error) => parentPort?.postMessage({ problem: messageOf(error) }),
  );
});
