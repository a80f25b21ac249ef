import { Download, File, FileQuestion } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { PreviewView } from '../../../../src/api.ts';
import { apiUrl, withQuery } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { Button, buttonClass } from '../../ui/button.tsx';
import { Code } from '../../ui/code.tsx';
import { fileSize } from '../../ui/figures.ts';
import { Markdown } from '../../ui/markdown.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { useMember } from './member.ts';

export function Preview({ agentId, path }: { agentId: string; path: string }): ReactNode {
  const member = useMember();
  const workspace = `agents/${agentId}/workspace`;
  const query = useApi<PreviewView>(withQuery(`${workspace}/preview`, { path, member }), {
    refreshOn: ['turns'],
  });
  const download = apiUrl(withQuery(`${workspace}/download`, { path, member }));
  const [isSourceShown, setSourceShown] = useState(false);

  const language = path.match(/\.(\w+)$/)?.[1]?.toLowerCase();
  const isMarkdown = language === 'md' || language === 'markdown';

  function contentOf({ text, size, isImage }: PreviewView): ReactNode {
    if (size === 0) return <Empty icon={File} title="This file is empty" />;
    if (isImage) return <img src={download} alt={path} className="mx-auto max-h-[70dvh] max-w-full p-4" />;
    if (text === null) {
      return (
        <Empty icon={FileQuestion} title="No preview">
          This is neither a picture nor Unicode text. Download it to open it.
        </Empty>
      );
    }

    if (!isMarkdown || isSourceShown) {
      return (
        <div className="p-3">
          <Code text={text} language={language} />
        </div>
      );
    }
    return (
      <div className="p-5">
        <Markdown text={text} />
      </div>
    );
  }

  return (
    <Loaded query={query}>
      {(file) => (
        <>
          <div className="flex items-center gap-2 border-b py-2 pr-2 pl-4 text-muted text-sm">
            <span className="flex-1">
              {fileSize(file.size)}
              {file.isCut && file.text !== null && ' · only the start is shown'}
            </span>
            {isMarkdown && file.text && (
              <Button size="sm" variant="ghost" onClick={() => setSourceShown(!isSourceShown)}>
                {isSourceShown ? 'Show formatted' : 'Show source'}
              </Button>
            )}
            <a href={download} download className={`${buttonClass({ size: 'sm' })} text-ink`}>
              <Download className="size-3.5" />
              Download
            </a>
          </div>
          {contentOf(file)}
        </>
      )}
    </Loaded>
  );
}
