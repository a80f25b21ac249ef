import type { LucideIcon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { Button } from '../../ui/button.tsx';
import { Confirm } from '../../ui/dialog.tsx';

interface RevocableProps {
  icon: LucideIcon;
  label: string;
  /** What to DELETE. */
  path: string;
  children: ReactNode;
}

/** A key or a webhook in its list. */
export function Revocable({ icon: Icon, label, path, children }: RevocableProps): ReactNode {
  const [isAsking, setAsking] = useState(false);
  const revoke = useAction(() => api.delete(path), { onSuccess: () => setAsking(false) });

  return (
    <li className="flex items-center gap-3 py-2.5 pr-3 pl-4">
      <Icon className="text-muted" />
      <div className="min-w-0 flex-1">
        <p className="truncate font-medium">{label}</p>
        <p className="wrap-anywhere text-muted text-xs">{children}</p>
      </div>
      <Button size="sm" aria-label={`Revoke ${label}`} onClick={() => setAsking(true)}>
        Revoke
      </Button>
      {isAsking && (
        <Confirm
          title={`Revoke “${label}”?`}
          description="Whatever uses it is refused from now on."
          verb="Revoke"
          isBusy={revoke.isPending}
          onConfirm={() => revoke.mutate()}
          onClose={() => setAsking(false)}
        />
      )}
    </li>
  );
}
