// A message names its attachments in its last lines, which is how the agent learns of them.

const LINES = /(?:^|\n\n)((?:Attached file: attachments\/\S+(?:\n|$))+)$/;

export function withAttachments(text: string, paths: string[]): string {
  return [text, paths.map((path) => `Attached file: ${path}`).join('\n')].filter(Boolean).join('\n\n');
}

export function splitAttachments(message: string): { text: string; paths: string[] } {
  const found = LINES.exec(message);
  return { text: message.slice(0, found?.index), paths: found?.[1]?.match(/attachments\/\S+/g) ?? [] };
}
