import { useSearch } from '@tanstack/react-router';

/** The member whose workspace and memory the page shows, in place of the agent's own. */
export function useMember(): string | undefined {
  return useSearch({ strict: false }).member;
}
