import { keepPreviousData } from '@tanstack/react-query';
import { SearchX } from 'lucide-react';
import { type ReactNode, use, useState } from 'react';
import type { AgentView, HitView, Page } from '../../../../src/api.ts';
import { withQuery } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { PassageText } from '../../parts/source.tsx';
import { CitationContext } from '../../ui/citation.tsx';
import { Input } from '../../ui/field.tsx';
import { Card, Section } from '../../ui/page.tsx';
import { useSettled } from '../../ui/settled.ts';
import { Empty, Loaded } from '../../ui/states.tsx';

export function Trial({ agent }: { agent: AgentView }): ReactNode {
  const [typed, setTyped] = useState('');
  const words = useSettled(typed.trim());

  return (
    <Section title="Try a search" description={`See the passages that ${agent.name} would find.`}>
      <Input
        type="search"
        aria-label="Words to search for"
        placeholder="A question, or a few words"
        maxLength={500}
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      {words && <Hits agent={agent} words={words} />}
    </Section>
  );
}

function Hits({ agent, words }: { agent: AgentView; words: string }): ReactNode {
  const open = use(CitationContext);
  const query = useApi<Page<HitView>>(withQuery(`agents/${agent.id}/knowledge/search`, { q: words }), {
    refreshOn: ['knowledge'],
    placeholderData: keepPreviousData,
  });

  return (
    <Card className="flex flex-col overflow-hidden">
      <Loaded query={query}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={SearchX} title="Nothing matches">
              Search goes by words, not by meaning. Try those that the document would use.
            </Empty>
          ) : (
            <ol className="divide-y">
              {items.map(({ source, page, text }, at) => (
                <li key={at} className="flex flex-col gap-2 px-4 py-3 text-sm">
                  <button
                    type="button"
                    className="link wrap-anywhere self-start text-left"
                    onClick={() => open?.({ name: source, page: page ?? undefined, near: words })}
                  >
                    {page ? `${source}, page ${page}` : source}
                  </button>
                  <PassageText text={text} />
                </li>
              ))}
            </ol>
          )
        }
      </Loaded>
    </Card>
  );
}
