import { ChevronLeft, ChevronRight } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { getDocumentProxy } from 'unpdf';
import { readBytes } from '../api/client.ts';
import { IconButton } from '../ui/button.tsx';
import { Loading } from '../ui/states.tsx';

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;

/** Sharp on a dense screen, and bounded for a page of any size. */
const LONG_EDGE_PX = 2000;

/** Draws a page at a time. The browser's own viewer would open the file as a document of our origin. */
export function PdfPages({
  path,
  startAt = 1,
  renderError,
}: {
  path: string;
  startAt?: number;
  renderError(error: Error): ReactNode;
}): ReactNode {
  const [pdf, setPdf] = useState<Pdf>();
  const [error, setError] = useState<Error>();
  const [number, setNumber] = useState(startAt);

  useEffect(() => {
    const opening = open(path);
    opening.then(setPdf, setError);
    return () =>
      void opening.then(
        (opened) => opened.loadingTask.destroy(),
        () => {},
      );
  }, [path]);

  if (error) return renderError(error);
  if (!pdf) return <Loading />;

  return (
    <>
      {pdf.numPages > 1 && (
        <div className="mb-2 flex items-center justify-center gap-2 text-sm">
          <IconButton
            icon={ChevronLeft}
            label="Previous page"
            disabled={number === 1}
            onClick={() => setNumber(number - 1)}
          />
          Page {number} of {pdf.numPages}
          <IconButton
            icon={ChevronRight}
            label="Next page"
            disabled={number === pdf.numPages}
            onClick={() => setNumber(number + 1)}
          />
        </div>
      )}
      <Page key={number} pdf={pdf} number={number} onError={setError} />
    </>
  );
}

async function open(path: string): Promise<Pdf> {
  const [{ getDocumentProxy }, bytes] = await Promise.all([import('unpdf'), readBytes(path)]);
  return getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
}

function Page({
  pdf,
  number,
  onError,
}: {
  pdf: Pdf;
  number: number;
  onError(error: Error): void;
}): ReactNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [isDrawn, setDrawn] = useState(false);

  useEffect(() => {
    let isWanted = true;

    async function draw(): Promise<void> {
      const page = await pdf.getPage(number);
      if (!isWanted || !canvas.current) return;

      const { width, height } = page.getViewport({ scale: 1 });
      const viewport = page.getViewport({ scale: LONG_EDGE_PX / Math.max(width, height) });
      Object.assign(canvas.current, { width: viewport.width, height: viewport.height });
      await page.render({ canvas: canvas.current, viewport }).promise;
      setDrawn(true);
    }

    draw().catch((error) => isWanted && onError(error));
    return () => {
      isWanted = false;
    };
  }, [pdf, number, onError]);

  return (
    <canvas
      ref={canvas}
      role="img"
      aria-label={`Page ${number}`}
      aria-busy={!isDrawn}
      className="w-full rounded-lg border bg-[white]"
    />
  );
}
