import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { strToU8, zipSync } from 'fflate';
import { PDFDocument } from 'pdf-lib';
import { onTestFinished } from 'vitest';

/** Prose that holds no fact, to make a source too large for the instructions. */
export function filler(paragraphs = 120) {
  const paragraph = (at: number) =>
    `Section ${at} of the handbook says that the staff should be kind to all the guests.`;
  return Array.from({ length: paragraphs }, (_, at) => paragraph(at)).join('\n\n');
}

export async function pdfOf(...pages: string[]) {
  const pdf = await PDFDocument.create();
  for (const text of pages) pdf.addPage().drawText(text, { x: 20, y: 820, size: 6, lineHeight: 7 });
  return pdf.save();
}

export function zipOf(files: Record<string, string>) {
  return zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, strToU8(text)])));
}

export function docxOf(...paragraphs: string[]) {
  const body = paragraphs.map((text) => `<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`).join('');
  return zipOf({ 'word/document.xml': `<w:document><w:body>${body}</w:body></w:document>` });
}

/** A web site on loopback, closed after the test. */
export async function site(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());

  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
