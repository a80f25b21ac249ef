import { Download, FileQuestion } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FilePreview, FileView } from '../../../../../src/api.ts';
import { apiUrl } from '../../../api/client.ts';
import { useApi } from '../../../api/queries.ts';
import { PdfPages } from '../../../parts/pdf.tsx';
import { buttonClass } from '../../../ui/button.tsx';
import { Code } from '../../../ui/code.tsx';
import { Dialog } from '../../../ui/dialog.tsx';
import { fileSize } from '../../../ui/figures.ts';
import { Empty, Loading } from '../../../ui/states.tsx';
import { isPicture, kindOf } from './kind.ts';
import { Picture } from './picture.tsx';

export function PreviewDialog({ file, onClose }: { file: FileView; onClose(): void }): ReactNode {
  return (
    <Dialog title={file.name} isWide onClose={onClose}>
      <div className="mb-3 flex items-center justify-between text-muted text-sm">
        {fileSize(file.size)}
        <a href={apiUrl(`files/${file.id}`)} download className={`${buttonClass({ size: 'sm' })} text-ink`}>
          <Download className="size-3.5" />
          Download
        </a>
      </div>
      <Content file={file} />
    </Dialog>
  );
}

function Content({ file }: { file: FileView }): ReactNode {
  if (isPicture(file)) return <Picture file={file} className="mx-auto max-h-[68dvh] max-w-full rounded-lg" />;
  if (kindOf(file) === 'pdf') return <PdfPages path={`files/${file.id}`} renderError={noPreview} />;
  return <Blocks file={file} />;
}

function noPreview({ message }: Error): ReactNode {
  return (
    <Empty icon={FileQuestion} title="No preview">
      {message}
    </Empty>
  );
}

function Blocks({ file }: { file: FileView }): ReactNode {
  const { data, error } = useApi<FilePreview>(`files/${file.id}/preview`, { staleTime: Infinity });
  if (!data) return error ? noPreview(error) : <Loading />;

  const language = file.name.split('.').at(-1)?.toLowerCase();
  return (
    <div className="prose">
      {data.blocks.map((block, at) => {
        if ('rows' in block) return <Table key={at} rows={block.rows} />;
        if (kindOf(file) === 'text') return <Code key={at} text={block.text} language={language} />;
        return (
          <p key={at} dir="auto" className="whitespace-pre-wrap">
            {block.text}
          </p>
        );
      })}
      {data.isCut && (
        <p className="text-muted text-sm">Only the start is shown. Download the file to see all of it.</p>
      )}
    </div>
  );
}

function Table({ rows: [header = [], ...rows] }: { rows: string[][] }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be within reach of the keyboard
    <div tabIndex={0} className="table-frame overflow-x-auto rounded-xl border">
      <table>
        <thead>
          <tr>
            {header.map((cell, at) => (
              <th key={at}>{cell}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, number) => (
            <tr key={number}>
              {row.map((cell, at) => (
                <td key={at}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
