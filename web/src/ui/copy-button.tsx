import { Check, Copy } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { IconButton } from './button.tsx';
import { toast } from './toast.tsx';

export function CopyButton({ text, label = 'Copy' }: { text: string; label?: string }): ReactNode {
  const [isCopied, setCopied] = useState(false);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
      setTimeout(() => setCopied(false), 1500);
    } catch {
      toast('The browser allows copying only over HTTPS or on localhost. Select the text instead.', 'bad');
    }
  }

  return (
    <IconButton size="sm" icon={isCopied ? Check : Copy} label={isCopied ? 'Copied' : label} onClick={copy} />
  );
}
