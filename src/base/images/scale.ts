import { fliph, flipv, PhotonImage, resize, SamplingFilter } from '@silvia-odwyer/photon-node';

/** What Anthropic advises. It refuses more than 2,000 in a request with many images. */
const MAX_EDGE_PX = 1568;
/** Twenty such images in base64 fit in a request of 20 MB. */
const MAX_BYTES = 700_000;
const JPEG_QUALITIES = [85, 70, 50, 30, 10];

export interface Original {
  bytes: Uint8Array;
  type: string;
  /** From EXIF: 1 is upright, and 2 to 8 are its mirror images and turns. */
  orientation: number;
}

/** A photo is always encoded anew, which leaves out where it was taken. A drawing stays sharp if PNG is small enough. */
export function scale({ bytes, type, orientation }: Original): Uint8Array {
  const whole = PhotonImage.new_from_byteslice(bytes);
  const image = upright(shrunk(whole), orientation);

  if (type !== 'jpg') {
    const png = type === 'png' && image === whole ? bytes : image.get_bytes();
    if (png.length <= MAX_BYTES) return png;
  }

  const opaque = onWhite(image);
  let jpeg = bytes;
  for (const quality of JPEG_QUALITIES) {
    jpeg = opaque.get_bytes_jpeg(quality);
    if (jpeg.length <= MAX_BYTES) break;
  }
  return jpeg;
}

function shrunk(image: PhotonImage): PhotonImage {
  const [width, height] = [image.get_width(), image.get_height()];
  const ratio = MAX_EDGE_PX / Math.max(width, height);
  if (ratio >= 1) return image;

  const scaled = (length: number): number => Math.max(Math.round(length * ratio), 1);
  return resize(image, scaled(width), scaled(height), SamplingFilter.Triangle);
}

function upright(stored: PhotonImage, orientation: number): PhotonImage {
  const image = orientation >= 5 ? transposed(stored) : stored;
  if ([2, 3, 6, 7].includes(orientation)) fliph(image);
  if ([3, 4, 7, 8].includes(orientation)) flipv(image);
  return image;
}

function transposed(image: PhotonImage): PhotonImage {
  const [width, height] = [image.get_width(), image.get_height()];
  const from = new Uint32Array(image.get_raw_pixels().buffer);
  const to = from.map((_, at) => from[(at % height) * width + Math.floor(at / height)] ?? 0);
  return new PhotonImage(new Uint8Array(to.buffer), height, width);
}

/** JPEG has no transparency, and black text on a clear ground would become black on black. */
function onWhite(image: PhotonImage): PhotonImage {
  const pixels = image.get_raw_pixels();
  const blended = pixels.map((value, at) =>
    at % 4 === 3 ? 255 : 255 - ((255 - value) * (pixels[at | 3] ?? 255)) / 255,
  );
  return new PhotonImage(blended, image.get_width(), image.get_height());
}
