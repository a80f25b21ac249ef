import { isAbsolute, resolve } from 'node:path';
import { readConfined } from '../../base/confined-path.ts';
import type { Action, SessionSpec } from '../contract.ts';
import { diffOf } from '../diff.ts';

const MAX_COMPARED_BYTES = 2 ** 20;

/** What a permission request of Claude Code's asks for. */
export async function actionOf(
  tool: string,
  input: Record<string, unknown>,
  { workspace, commandConfinement }: SessionSpec,
): Promise<Action> {
  const text = (field: string): string => (typeof input[field] === 'string' ? input[field] : '');
  const named = text('file_path') || text('notebook_path') || text('path');
  const path = resolve(workspace, named);

  const edit = (before: string, after: string): Action =>
    // Claude Code expands `~`, and resolves a relative path from wherever its shell last went.
    isAbsolute(named)
      ? { tool, input, kind: 'edit', paths: [path], diff: diffOf(path, before, after) }
      : { tool, input, kind: 'other' };

  switch (tool) {
    case 'Bash':
      // Its description is left out, since the model words it anew each time.
      return {
        tool,
        input: { command: text('command') },
        kind: 'command',
        command: text('command'),
        isConfined: commandConfinement !== undefined,
      };
    case 'Edit':
      return edit(`${text('old_string')}\n`, `${text('new_string')}\n`);
    case 'Write':
      return edit(
        await readConfined(workspace, path, MAX_COMPARED_BYTES).then(String, () => ''),
        text('content'),
      );
    case 'NotebookEdit':
      return edit('', text('new_source'));
    case 'Read':
    case 'Grep':
      return isAbsolute(named)
        ? { tool, input, kind: 'read', paths: [path] }
        : { tool, input, kind: 'other' };
    case 'Glob':
      // A pattern can lead anywhere by way of a brace, a tilde or dots.
      return /[{~]|\.\./.test(named + text('pattern'))
        ? { tool, input, kind: 'other' }
        : { tool, input, kind: 'read', paths: [resolve(path, text('pattern'))] };
    case 'WebFetch':
    case 'WebSearch':
      return { tool, input, kind: 'web' };
    default:
      return { tool, input, kind: 'other' };
  }
}
