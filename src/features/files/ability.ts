import * as z from 'zod';
import { viewOfFile } from '../../core/chats/files.ts';
import type { Core } from '../../core/core.ts';
import { type Ability, defineTool } from '../../core/runner/ability.ts';
import { ReplyFiles, SEND_FILE } from './reply-files.ts';

const Sending = z.object({ path: z.string() });

export function fileAbility(core: Core): Ability {
  return {
    async prepare(attempt) {
      // A reply in JSON is for a program, and has no place for a file.
      if (attempt.turn.replyFormat) return {};

      const files = new ReplyFiles(core, attempt);
      const tool = defineTool({
        name: SEND_FILE,
        description: 'Attach a file to your reply.',
        input: Sending,
        run: async ({ path }) => viewOfFile(await files.send(path)),
        toText: ({ name }) => `${name} is attached to your reply, as it is now.`,
      });

      // The answer to a consultation reaches its caller as text alone.
      return { tools: attempt.turn.parentId ? [] : [tool], filesOf: (answer) => files.of(answer) };
    },
  };
}
