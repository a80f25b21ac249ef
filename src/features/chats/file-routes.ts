import * as z from 'zod';
import { Fault } from '../../base/errors.ts';
import { MAX_ATTACHMENT_BYTES, saveAttachment } from '../../core/chats/attachments.ts';
import { chatFor } from '../../core/people/access.ts';
import { readBody } from '../../http/body.ts';
import type { HttpDeps } from '../../core/core.ts';
import { type Route, route } from '../../http/route.ts';

export function attachmentRoutes(deps: HttpDeps): Route[] {
  return [
    route({
      method: 'POST',
      path: '/api/v1/chats/:id/attachments',
      summary: "Save the body as a file in the chat's folder of the workspace. Name its path in a message",
      access: 'member',
      query: z.object({ name: z.string().min(1).max(1000) }),
      answer: z.object({ path: z.string().describe('From the workspace') }),
      status: 201,
      async handle({ user, params, query, c }) {
        const chat = await chatFor(deps, user, params.id);
        if (chat.kind === 'team') {
          throw new Fault(
            'conflict',
            'read_only_chat',
            'A consultation is read-only. Attach the file to a chat of your own.',
          );
        }

        const content = await readBody(c.env.incoming, MAX_ATTACHMENT_BYTES);
        return {
          path: await saveAttachment(
            deps.agents.require(chat.agentId).workspace,
            chat.id,
            query.name,
            content,
          ),
        };
      },
    }),
  ];
}
