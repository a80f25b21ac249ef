import type { ReactNode } from 'react';

export function NewAgentPage(): ReactNode {
  return null;
}
