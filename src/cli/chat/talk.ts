import { createInterface } from 'node:readline/promises';
import type { AgentView, ServerView } from '../../api.ts';
import { decodeText } from '../../base/decode.ts';
import { Fault } from '../../base/errors.ts';
import { checkMessageText, MAX_MESSAGE_BYTES } from '../../core/chats/messages.ts';
import { type Client, withServer } from '../client.ts';
import { complain, say } from '../terminal.ts';
import { Exchange } from './exchange.ts';
import { readUploads } from './files.ts';

interface Talk {
  dir: string;
  agent: string;
  words: string[];
  chat?: string;
  attach?: string[];
  save?: string;
}

export async function talk({ dir, agent: name, words, chat, attach = [], save }: Talk): Promise<void> {
  const uploads = await readUploads(attach);
  const message = (await readMessage(words)) ?? (uploads.length > 0 ? '' : undefined);
  if (message !== undefined) checkMessageText(message, uploads.length > 0);

  const work = async (client: Client): Promise<void> => {
    const agent = await client.get<AgentView>(`/api/v1/agents/${encodeURIComponent(name)}`);
    if ((await client.get<ServerView>('/api/v1/server')).isDemo) {
      complain('This is the demo: replies are scripted.', 'yellow');
    }

    const exchange = new Exchange(
      dir,
      client,
      agent.id,
      chat && (await checkChat(client, agent, chat)),
      save,
    );
    if (message === undefined) await converse(exchange, agent);
    else if (!(await exchange.ask(message, uploads))) process.exitCode = 1;
  };
  await withServer(dir, work, { isLong: true });
}

/** The arguments, in which `-` stands for standard input; or with none, whatever is piped in. */
async function readMessage(words: string[]): Promise<string | undefined> {
  if (words.length === 0) return process.stdin.isTTY ? undefined : readStdin();
  if (words.at(-1) !== '-') return words.join(' ');
  return `${words.slice(0, -1).join(' ')}\n\n${await readStdin()}`.trim();
}

async function readStdin(): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    bytes += chunk.length;
    // Twice the limit, since UTF-16 shrinks as it is decoded.
    if (bytes > 2 * MAX_MESSAGE_BYTES + 2) {
      throw new Fault(
        'too-large',
        'message_too_large',
        'The piped message is longer than the limit of 1 MiB. Send less at once.',
      );
    }
  }
  return decodeText(Buffer.concat(chunks)).trimEnd();
}

async function checkChat(client: Client, agent: AgentView, id: string): Promise<string> {
  const { agentId } = await client.get<{ agentId: string }>(`/api/v1/chats/${encodeURIComponent(id)}`);
  if (agentId === agent.id) return id;
  throw new Fault(
    'invalid',
    'wrong_agent',
    `That chat is not with ${agent.name}. Name its own agent, or leave out --chat.`,
  );
}

async function converse(exchange: Exchange, { name, slug, profile }: AgentView): Promise<void> {
  complain(`Talking to ${name}. Ctrl+C stops a reply, and Ctrl+D leaves.`, 'dim');
  if (profile.greeting) say(`\n${profile.greeting}`);
  for (const { text } of profile.buttons) complain(`  Try: ${text}`, 'dim');

  const history: string[] = [];
  for (let line = await prompt(history); line !== undefined; line = await prompt(history)) {
    if (line.trim() !== '') await exchange.ask(line);
  }
  if (exchange.chatId) complain(`\nTo go on later: retinue chat ${slug} --chat ${exchange.chatId}`, 'dim');
}

/** Lines that arrive together, as a paste does, are one message. Resolves to nothing when the person leaves. */
function prompt(history: string[]): Promise<string | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, history, prompt: '> ' });
  const lines: string[] = [];
  complain('');
  terminal.prompt();

  return new Promise((resolve) => {
    terminal.on('line', (line) => {
      if (lines.push(line) > 1) return;
      setTimeout(() => {
        lines.push(terminal.line);
        terminal.close();
      }, 20);
    });
    terminal.on('close', () => resolve(lines.length > 0 ? lines.join('\n').trimEnd() : undefined));
  });
}
