import { ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';

interface DisclosureProps {
  summary: ReactNode;
  isOpenAtFirst?: boolean;
  children: ReactNode;
}

/** A quiet line that opens. What is inside is not rendered until it does. */
export function Disclosure({ summary, isOpenAtFirst = false, children }: DisclosureProps): ReactNode {
  const [isOpen, setOpen] = useState(isOpenAtFirst);

  return (
    <div className="min-w-0">
      <button
        type="button"
        aria-expanded={isOpen}
        className="-mx-1.5 flex min-h-7 text-left pointer-coarse:min-h-11 max-w-[calc(100%+0.75rem)] items-center gap-2 rounded-lg px-1.5 text-muted text-sm hover:bg-hover hover:text-ink"
        onClick={() => setOpen(!isOpen)}
      >
        {summary}
        <ChevronRight className={isOpen ? 'size-3.5 rotate-90 text-faint' : 'size-3.5 text-faint'} />
      </button>
      {isOpen && <div className="mt-1 mb-2 ml-[7px] flex flex-col gap-2 border-l pl-4">{children}</div>}
    </div>
  );
}
