import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { MINUTE_MS } from '../clock.ts';
import { Fault } from '../errors.ts';
import { packagePath } from '../package.ts';
import type { Original } from './scale.ts';

/** Each takes four bytes once it is decoded, however small the file. */
const MAX_PIXELS = 110_000_000;
const DECODED_TYPES = ['png', 'jpg', 'gif', 'webp', 'bmp', 'tiff'];
const IMAGE_NAME = /\.(png|jpe?g|jfif|gif|webp|bmp|tiff?|hei[cf]|avif)$/i;

/** Images are decoded one at a time, which bounds the memory that they take. */
let lastScaling: Promise<unknown> = Promise.resolve();

/** SVG is left out, since a model reads that as text. */
export function isImageName(name: string): boolean {
  return IMAGE_NAME.test(name);
}

/**
 * An upright PNG or JPEG that every provider accepts, or a `Fault` that says why not. Even a small image is decoded,
 * since a damaged one would stay in a harness's conversation and fail each later turn.
 */
export async function fitForModel(bytes: Uint8Array, signal: AbortSignal): Promise<Buffer> {
  const original = await identify(bytes);
  const scaling = lastScaling.then(() => scaleApart(original, signal));
  lastScaling = scaling.catch(() => {});
  return scaling;
}

/** For the bytes that `fitForModel` gave. */
export function asBase64Image(fitted: Buffer): { mediaType: string; data: string } {
  return { mediaType: fitted[0] === 0xff ? 'image/jpeg' : 'image/png', data: fitted.toString('base64') };
}

async function identify(bytes: Uint8Array): Promise<Original> {
  const { imageMeta } = await import('image-meta');
  let header: ReturnType<typeof imageMeta>;
  try {
    header = imageMeta(bytes);
  } catch {
    throw unreadable('It is damaged, or is not an image.');
  }

  const { type = '', width, height, orientation = 1 } = header;
  if (!DECODED_TYPES.includes(type)) throw unreadable(`Its format, ${type.toUpperCase()}, is not supported.`);
  if (width * height > MAX_PIXELS) throw unreadable(`It has over ${MAX_PIXELS / 1e6} megapixels.`);
  return { bytes, type, orientation };
}

/** In a thread of its own, which takes the decoder's memory with it when it ends. */
async function scaleApart(original: Original, signal: AbortSignal): Promise<Buffer> {
  signal.throwIfAborted();
  const thread = new Worker(packagePath('dist/scaler.js'), { workerData: original, execArgv: [] });
  const timeout = AbortSignal.timeout(MINUTE_MS);
  // An error with no listener would end the process.
  thread.on('error', () => {});

  try {
    const [fitted] = await once(thread, 'message', { signal: AbortSignal.any([signal, timeout]) });
    if (!fitted) throw unreadable('It is damaged.');
    return Buffer.from(fitted);
  } catch (error) {
    throw timeout.aborted ? unreadable('It took over a minute to decode.') : error;
  } finally {
    await thread.terminate();
  }
}

function unreadable(cause: string): Fault {
  return new Fault('invalid', 'unreadable_image', `${cause} Save it as a JPEG or PNG of ordinary size.`);
}
