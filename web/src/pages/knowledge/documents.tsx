import { Library, Upload } from 'lucide-react';
import { type DragEvent, type ReactNode, useState } from 'react';
import type { AgentView, DocumentView, Page, SourceView } from '../../../../src/api.ts';
import { ApiError, api, withQuery } from '../../api/client.ts';
import { useAction, useApi, usePages } from '../../api/queries.ts';
import { Confirm } from '../../ui/dialog.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Section } from '../../ui/page.tsx';
import { Rows } from '../../ui/rows.tsx';
import { Empty } from '../../ui/states.tsx';
import { ChooseFiles } from './choose-files.tsx';
import { DocumentRow } from './row.tsx';

interface Batch {
  files: File[];
  replace?: boolean;
  /** All files look alike as JSON, by which a repeated action is told. */
  id: number;
}

export function Documents({ agent }: { agent: AgentView }): ReactNode {
  const path = `agents/${agent.id}/knowledge/documents`;
  const query = usePages<DocumentView>(path, { refreshOn: ['agents', 'knowledge'] });
  const [refusals, setRefusals] = useState<string[]>([]);
  const [namesakes, setNamesakes] = useState<File[]>([]);

  // One at a time, and a file that is refused stops no other.
  const upload = useAction(async ({ files, replace }: Batch) => {
    const taken: File[] = [];
    setNamesakes([]);
    if (!replace) setRefusals([]);

    for (const file of files) {
      await api.post(withQuery(path, { name: file.name, replace }), file).catch((error: Error) => {
        if (error instanceof ApiError && error.code === 'document_exists') return taken.push(file);
        const refusal = error.message.includes(file.name) ? error.message : `${file.name}: ${error.message}`;
        return setRefusals((earlier) => [...earlier, refusal]);
      });
    }
    setNamesakes(taken);
  });
  const send = (files: File[], replace?: boolean): void => upload.mutate({ files, replace, id: Date.now() });

  function onDrag(event: DragEvent): void {
    if (!event.dataTransfer.types.includes('Files')) return;

    event.preventDefault();
    if (event.type === 'drop') send([...event.dataTransfer.files]);
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the upload button does the same by keyboard
    <div onDragOver={onDrag} onDrop={onDrag}>
      <Section
        title="Documents"
        actions={
          <ChooseFiles multiple variant="primary" icon={Upload} isBusy={upload.isPending} onFiles={send}>
            Upload
          </ChooseFiles>
        }
      >
        {refusals.length > 0 && <Notice tone="bad">{refusals.join('\n')}</Notice>}
        <LostSources agent={agent} documents={query.data} />
        <Rows
          query={query}
          empty={
            <Empty icon={Library} title="No documents yet">
              Upload or drop PDF, Word, Excel, PowerPoint, CSV, HTML or text files.
            </Empty>
          }
        >
          {(document) => (
            <DocumentRow key={`${document.source} ${document.name}`} path={path} document={document} />
          )}
        </Rows>
      </Section>

      {namesakes.length > 0 && (
        <Confirm
          title={namesakes.length > 1 ? `Replace ${namesakes.length} documents?` : 'Replace the document?'}
          description={`${agent.name} already has ${namesakes.map(({ name }) => name).join(', ')}. What is replaced is not kept.`}
          verb="Replace"
          onConfirm={() => send(namesakes, true)}
          onClose={() => setNamesakes([])}
        />
      )}
    </div>
  );
}

/** A source that is missing or out of reach has no document to show that on. */
function LostSources({
  agent,
  documents,
}: {
  agent: AgentView;
  documents: DocumentView[] | undefined;
}): ReactNode {
  const { data } = useApi<Page<SourceView>>(`agents/${agent.id}/knowledge?limit=1000`, {
    refreshOn: ['agents', 'knowledge'],
  });
  const isShown = (source: string): boolean =>
    !documents || documents.some((it) => it.source === source && it.state !== 'ready');
  const lost = data?.items.filter(({ source, state }) => state === 'failed' && !isShown(source)) ?? [];

  return (
    lost.length > 0 && (
      <Notice tone="warn">{lost.map(({ source, error }) => `${source}: ${error}`).join('\n')}</Notice>
    )
  );
}
