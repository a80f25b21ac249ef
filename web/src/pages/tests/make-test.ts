import type { CaseDraft } from '../../../../src/api.ts';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { toast } from '../../ui/toast.tsx';

/** What a judge is asked about the reply that takes the place of a bad one. */
export function judgeOf({ reply }: CaseDraft, note: string): string {
  return note
    ? `It avoids this fault of an earlier reply: ${note}`
    : `It differs in substance from this earlier reply, which was bad: ${reply || '(nothing)'}`;
}

export function promptOf(isWakeUp: boolean, messages: string[]): object {
  const [first = '', ...later] = messages.map((text) => text.trim()).filter(Boolean);
  return isWakeUp ? { wake: first } : { say: later.length > 0 ? [first, ...later] : first };
}

export async function saveCase(turnId: string, fields: object): Promise<void> {
  const { file, line } = await api.post<{ file: string; line: number }>(`turns/${turnId}/case`, fields);
  toast(`Saved in ${file}, at line ${line}.`);
}

/** Saves a bad reply as a case at once. One that is private, or that is refused as it stands, goes to `edit`. */
export function useMakeTest(turnId: string, edit: () => void) {
  return useAction(async (note: string) => {
    const draft = await api.get<CaseDraft>(`turns/${turnId}/case`);
    const { name, isWakeUp, messages, privateTo } = draft;
    if (privateTo) return edit();

    try {
      await saveCase(turnId, {
        name,
        ...promptOf(isWakeUp, messages),
        expect: { judge: judgeOf(draft, note) },
      });
    } catch (error) {
      edit();
      throw error;
    }
  });
}
