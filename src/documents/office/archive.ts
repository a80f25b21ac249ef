import { posix } from 'node:path';
import { unzipSync } from 'fflate';
import { decode } from '../../base/decode.ts';
import { MISSING, parseXml, type Xml } from './xml.ts';

const MAX_UNPACKED_MIB = 256;

/** One XML file of an Office document, and the way to those that it refers to. */
export class Part {
  readonly root: Xml;
  readonly #links: Xml[];

  private constructor(
    private readonly files: Map<string, Uint8Array>,
    private readonly path: string,
  ) {
    this.root = this.#parse(path);
    this.#links = this.#parse(
      posix.join(posix.dirname(path), '_rels', `${posix.basename(path)}.rels`),
    ).children;
  }

  /** The document's main part, which is at `usualPath` unless the archive says otherwise. */
  static main(bytes: Uint8Array, usualPath: string): Part {
    const files = unpack(bytes);
    const main = new Part(files, '').ofType('officeDocument')[0] ?? new Part(files, usualPath);

    if (main.root === MISSING) throw new Error('its main part is missing');
    return main;
  }

  /** Where a link leads, as it is written. */
  target(id: string | undefined): string | undefined {
    return this.#links.find(({ attributes }) => attributes.Id === id)?.attributes.Target;
  }

  linked(id: string | undefined): Part {
    const target = this.target(id) ?? 'missing';
    return new Part(this.files, posix.resolve('/', posix.dirname(this.path), target).slice(1));
  }

  ofType(type: string): Part[] {
    return this.#links
      .filter(({ attributes }) => attributes.Type?.endsWith(`/${type}`))
      .map(({ attributes }) => this.linked(attributes.Id));
  }

  /** The root of the part of that type, of which there is at most one. */
  rootOf(type: string): Xml {
    return this.ofType(type)[0]?.root ?? MISSING;
  }

  #parse(path: string): Xml {
    const bytes = this.files.get(path.toLowerCase());
    return bytes ? parseXml(decode(bytes)) : MISSING;
  }
}

function unpack(bytes: Uint8Array): Map<string, Uint8Array> {
  let unpackedBytes = 0;

  const files = unzipSync(bytes, {
    filter({ name, originalSize }) {
      if (!/\.(xml|rels)$/i.test(name)) return false;

      unpackedBytes += originalSize;
      if (unpackedBytes > MAX_UNPACKED_MIB * 2 ** 20) {
        throw new Error(`it unpacks to more than ${MAX_UNPACKED_MIB} MiB`);
      }
      return true;
    },
  });
  return new Map(
    Object.entries(files).map(([name, file]) => [name.replaceAll('\\', '/').toLowerCase(), file]),
  );
}
