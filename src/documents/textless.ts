import type { Format } from './format.ts';
import { UNREAD_PICTURE } from './marks.ts';

const LONGEST_PLEA = 200;
/** All that an app's empty shell says to a reader that runs no scripts. */
const PLEA =
  /\b(?:enable|turn on|requires?|without) JavaScript|JavaScript (?:is |must be )?(?:required|[a-z]+abled)/i;
const ABOUT_SCRIPTS = /JavaScript|\benable it\b|\bbrowser\b/i;
const SLIDE_NUMBER = /^## Slide \d+(?: \(hidden\))?$/m;

/** Why a document gave no text and what to do about it, or `null` if it gave some. */
export function textlessProblem(format: Format, pages: string[]): string | null {
  if (format === 'pdf' && !pages.some(Boolean)) {
    return 'The PDF holds no text, as with a scan. Run it through text recognition (OCR).';
  }
  if (format === 'html' && pages.every(isShell)) {
    return 'The page holds no text, as when JavaScript fills it in. Open it in a browser, and save it as a PDF.';
  }
  if ((format === 'docx' || format === 'pptx') && pages.every(isBlank)) {
    return `The ${format.toUpperCase()} file holds no text. If it holds scans, run them through text recognition (OCR).`;
  }
  return null;
}

function isShell(page: string): boolean {
  if (page.length > LONGEST_PLEA) return false;

  const sentences = page.split(/(?<=[.!?])\s+|\n+/).filter(Boolean);
  return page === '' || (PLEA.test(page) && sentences.every((it) => ABOUT_SCRIPTS.test(it)));
}

function isBlank(page: string): boolean {
  return page.replace(SLIDE_NUMBER, '').replaceAll(UNREAD_PICTURE, '').trim() === '';
}
