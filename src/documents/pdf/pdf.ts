import { readFile } from 'node:fs/promises';
import { getDocumentProxy } from 'unpdf';
import { packagePath } from '../../base/package.ts';
import { paragraphs } from '../../base/text.ts';
import { layOut } from './layout.ts';
import type { Box } from './rows.ts';

type Page = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>['getPage']>>;

/** The bullets of the fonts Symbol and Wingdings, which are no characters elsewhere. */
const SYMBOL_BULLET = /^[\uF0A7\uF0B7]/;

/** A font that is not embedded, as is common in Chinese, Japanese and Korean, is read by one of these. */
class CharacterMaps {
  async fetch({ kind, filename }: { kind: string; filename: string }): Promise<Uint8Array> {
    if (kind !== 'cMapUrl' || !/^[\w-]+\.bcmap$/.test(filename)) throw new Error(`There is no ${filename}.`);
    return new Uint8Array(await readFile(packagePath('dist/cmaps', filename)));
  }
}

export async function fromPdf(bytes: Uint8Array): Promise<string[]> {
  const pdf = await getDocumentProxy(bytes, { BinaryDataFactory: CharacterMaps, cMapPacked: true });
  const pages: string[] = [];

  try {
    for (let number = 1; number <= pdf.numPages; number++) {
      const page = await pdf.getPage(number);
      pages.push(paragraphs(layOut(await boxesOf(page)), await fieldsOf(page)));
      page.cleanup();
    }
    return pages;
  } finally {
    await pdf.destroy();
  }
}

/** Each piece of text, placed as if the page were turned so that it reads from left to right. */
async function boxesOf(page: Page): Promise<Box[]> {
  const { items } = await page.getTextContent();

  return items.flatMap((item) => {
    if (!('str' in item) || !item.str.trim()) return [];

    const [a, b, c, d, x, y] = item.transform;
    const angle = Math.atan2(b, a);
    const left = x * Math.cos(angle) + y * Math.sin(angle);
    const baseline = x * Math.sin(angle) - y * Math.cos(angle);
    return {
      text: item.str.replace(SYMBOL_BULLET, '-'),
      left,
      right: left + item.width,
      baseline,
      size: Math.hypot(c, d),
    };
  });
}

/** What was typed into a form is no part of the page's text. */
async function fieldsOf(page: Page): Promise<string> {
  const fields = (await page.getAnnotations()).flatMap(({ fieldName, alternativeText, fieldValue }) =>
    fieldValue?.length && fieldValue !== 'Off' ? `${alternativeText || fieldName}: ${fieldValue}` : [],
  );
  return [...new Set(fields)].join('\n');
}
