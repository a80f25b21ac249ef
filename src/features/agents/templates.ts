import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { writeConfined } from '../../base/confined-path.ts';
import { Fault } from '../../base/errors.ts';
import { packagePath } from '../../base/package.ts';
import { parseBook } from '../../book/index.ts';
import { type BookFile, BookFiles } from './book-files.ts';

export interface Template {
  id: string;
  name: string;
  summary: string;
  source: string;
}

interface NewBook {
  name: string;
  /** Its documents and tests are named after its file. */
  path: string;
  /** For its schedules. With none, they are in the server's. */
  timeZone: string | null;
}

const folder = (): string => packagePath('templates/books');

/** Each is a book whose first NOTE says what it is for. */
export function listTemplates(): Template[] {
  const files = readdirSync(folder()).filter((file) => file.endsWith('.book'));

  return files.sort().map((file) => {
    const source = readFileSync(join(folder(), file), 'utf8');
    const { name, commitments } = parseBook(source);
    const summary = commitments.find(({ keyword }) => keyword === 'NOTE')?.content ?? '';
    return { id: file.replace(/\.book$/, ''), name: name ?? file, summary, source };
  });
}

/** Writes the book at `path`, with its tests. A template that reads documents also gets its folder, with a placeholder in it. */
export async function createFromTemplate(
  projectDir: string,
  { id, source }: Template,
  { name, path, timeZone }: NewBook,
): Promise<BookFile> {
  const files = new BookFiles(projectDir);
  if (existsSync(files.locate(path))) {
    throw new Fault('conflict', 'name_taken', `${path} exists already. Choose another name.`);
  }

  const slug = basename(path, '.book');
  const placeholder = join(folder(), `${id}.md`);
  const agentsDir = join(projectDir, 'agents');
  if (existsSync(placeholder) && !existsSync(join(agentsDir, `${slug}-documents`))) {
    await writeConfined(agentsDir, `${slug}-documents/empty.md`, readFileSync(placeholder));
  }

  const body = source.slice(source.indexOf('\n')).replaceAll('{{slug}}', slug);
  const zoned = timeZone ? body.replace(/^SCHEDULE .*/gm, (line) => `${line} ${timeZone}`) : body;
  const book = files.save(path, name + zoned, null);

  if (!['yaml', 'yml'].some((ending) => existsSync(join(agentsDir, `${slug}.test.${ending}`)))) {
    await writeConfined(agentsDir, `${slug}.test.yaml`, readFileSync(join(folder(), `${id}.test.yaml`)));
  }
  return book;
}
