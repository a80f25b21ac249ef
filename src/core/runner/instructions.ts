import { paragraphs } from '../../base/text.ts';
import type { Definition } from '../../book/definition.ts';

const STANDING = `## How you are run

You are a long-lived agent on a Retinue server. Your working directory is your own workspace, and lasts between chats. What you write as text is your reply, shown as Markdown. The server tells you the time and other facts of the moment in a context, which the person neither wrote nor sees.`;

/** All that an agent is told ahead of any message. `additions` come from its abilities and its chat. */
export function instructionsOf(
  definition: Definition,
  additions: (string | null | undefined)[] = [],
): string {
  const allowed = definition.allowedCommands.map((words) => `\`${words.join(' ')}\``).join(', ');
  const commands =
    allowed &&
    `Commands that begin with these words never wait for a person's approval, provided that they have no redirection, substitution or variable: ${allowed}.`;

  return paragraphs(definition.instructions, ...additions, STANDING, commands);
}
