import { PhotonImage } from '@silvia-odwyer/photon-node';
import { expect } from 'vitest';
import type { Api } from '../../support/api.ts';

/** White, with a red top left corner. */
function picture(width: number, height: number) {
  const pixels = Buffer.alloc(width * height * 4, 255);
  for (let y = 0; y < height / 4; y++) {
    pixels.fill(Buffer.from([255, 0, 0, 255]), y * width * 4, (y * width + Math.ceil(width / 4)) * 4);
  }
  return new PhotonImage(pixels, width, height);
}

export const pngOf = (width: number, height: number) => Buffer.from(picture(width, height).get_bytes());

/** As a phone stores it: the sensor's pixels, with a note in EXIF of how to turn them. */
export function photoOf(width: number, height: number, orientation = 1) {
  const jpeg = picture(width, height).get_bytes_jpeg(90);
  const tiff = `4d4d002a00000008 0001 0112 0003 00000001 000${orientation}0000 00000000`;
  const exif = Buffer.from(`ffe1 0022 457869660000 ${tiff}`.replaceAll(' ', ''), 'hex');
  return Buffer.concat([jpeg.subarray(0, 2), exif, jpeg.subarray(2)]);
}

/** The size of each image in a request to a model, whatever its protocol, and which corner is red. */
export function imagesIn(request: unknown) {
  const json = typeof request === 'string' ? request : JSON.stringify(request);
  return [...json.matchAll(/[",]((?:\/9j\/|iVBORw0KGgo)[\w+/=]+)/g)].map(([, data = '']) => {
    const image = PhotonImage.new_from_base64(data);
    const [width, height, pixels] = [image.get_width(), image.get_height(), image.get_raw_pixels()];
    const corners = {
      'top left': 0,
      'top right': width - 1,
      'bottom left': width * (height - 1),
      'bottom right': width * height - 1,
    };
    const red = Object.entries(corners).find(([, at]) => (pixels[at * 4 + 1] ?? 255) < 100)?.[0];
    return `${width}x${height} ${red}`;
  });
}

/** Sends a message with files, and returns the reply. */
export async function askWith(api: Api, chat: string, text: string, given: Record<string, string | Buffer>) {
  const files: string[] = [];
  for (const [name, body] of Object.entries(given)) {
    const path = `/api/v1/chats/${chat}/attachments?${new URLSearchParams({ name })}`;
    files.push(JSON.parse(await (await api.fetch(path, { method: 'POST', body })).text()).id);
  }

  const { turnId } = await api.post(`chats/${chat}/messages`, { text, files });
  expect(await api.ended(turnId)).toMatchObject({ state: 'answered', error: null });
  return (await api.messages(chat)).findLast(({ role }: { role: string }) => role === 'agent');
}

/** The text of each of a message's files, by name. */
export async function contentsOf(api: Api, { files }: { files: { id: string; name: string }[] }) {
  const read = async (id: string) => (await api.fetch(`/api/v1/files/${id}`)).text();
  return Object.fromEntries(await Promise.all(files.map(async ({ id, name }) => [name, await read(id)])));
}
