import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';

const BUDGET = 'BUDGET 1000000 turns per day';

/**
 * Talker chats, Lead consults Talker, and Scribe is a program that sets a wake-up through the sidecar. Chief hands work
 * to Talker and to Doubter, who asks a person first. Pilot is steered while it works, through the API and from Telegram.
 */
export const projectAt = (telegramUrl: string) => ({
  'agents/talker.book': `Talker\n${BUDGET}\nSCHEDULE every 1 minute\nTick.`,
  'agents/lead.book': `Lead\n${BUDGET}\nTEAM Ask {Talker} everything.`,
  'agents/chief.book': `Chief\n${BUDGET}\nTEAM Hand work to {Talker} and {Doubter}.`,
  'agents/doubter.book': `Doubter\n${BUDGET}`,
  'agents/pilot.book': `Pilot\n${BUDGET}\nCHANNEL telegram $BOT_TOKEN api=${telegramUrl}`,
  'agents/scribe.book': `Scribe\n${BUDGET}\nHARNESS command ./scribe.cjs`,

  // Its reply names its own attempt, which is how a write by a stale one would show.
  'agents/scribe.cjs': `#!/usr/bin/env node
    const fs = require('fs');
    const { text } = JSON.parse(fs.readFileSync(0, 'utf8')).messages.at(-1);
    const file = process.env.RETINUE_PLANS_FILE;
    require('child_process').spawn('sleep', ['600'], { detached: true, stdio: 'ignore' }).unref();

    const sidecar = JSON.parse(fs.readFileSync(file, 'utf8'));
    if (text.startsWith('plan ')) sidecar.commands.push({ action: 'set', message: 'wake ' + text, startsAt: new Date(Date.now() + 4000).toISOString() });
    fs.writeFileSync(file, JSON.stringify(sidecar));

    process.stdout.write('attempt ' + file.match(/-(\\d+)\\.json$/)[1]);
    setTimeout(() => console.log(' re ' + text), text.startsWith('plan ') ? 900 : 0);`,
});

type Call = [name: string, input: object];
/** Tools to call, or what to reply. */
type Move = Call[] | string;

interface Request {
  messages: { role: string; content: string | null }[];
  tools: { function: { name: string } }[];
}

/** Longer than a channel's breath, so that a message from there can arrive during it. */
const PILOT_STEP_MS = 1100;

/** The messages to Pilot that a text holds. */
export const ordersIn = (text: string): string[] => text.match(/\b(steer|tell) \d+\.\d+/g) ?? [];

const typedIn = (message?: Request['messages'][number]) =>
  message?.content?.split('</context>\n\n').at(-1) ?? '';

/** Pilot calls one tool, and then names each message that its model call holds since the last reply. */
async function pilotsMove({ messages }: Request): Promise<Move> {
  const lastReply = messages.findLastIndex(
    ({ role, content }) => role === 'assistant' && ordersIn(content ?? '').length > 0,
  );
  const since = messages.slice(lastReply + 1);
  if (!since.some(({ role }) => role === 'tool')) return delay(PILOT_STEP_MS, [['plan_list', {}]]);

  return since.flatMap((message) => (message.role === 'user' ? ordersIn(typedIn(message)) : [])).join(', ');
}

/**
 * The tools that the model has yet to call. It calls again one that was cut off or met a full disk, as a model that is
 * told so would. A sequel's message has it call none.
 */
function callsFor({ messages, tools }: Request): Call[] {
  const [asked, ...since] = messages.slice(messages.findLastIndex(({ role }) => role === 'user'));
  const text = typedIn(asked);
  const wasTold = (words: string) =>
    since.some(({ role, content }) => role === 'tool' && content?.includes(words));

  if (text.startsWith('doubt ')) {
    return wasTold('The question is asked') ? [] : [['ask_person', { question: `why ${text}` }]];
  }
  if (text.startsWith('hand ')) {
    return Object.entries({ Talker: `echo ${text}`, Doubter: `doubt ${text}` })
      .filter(([teammate]) => !wasTold(`${teammate} has the work`))
      .map(([teammate, message]) => ['team_delegate', { teammate, message }]);
  }

  const teammate = tools.find((tool) => tool.function.name.startsWith('team_chat_'));
  return teammate && since.length === 0 && !text.startsWith('You ')
    ? [[teammate.function.name, { message: text }]]
    : [];
}

async function moveFor(request: Request): Promise<Move> {
  if (request.messages[0]?.content?.includes('You are Pilot')) return pilotsMove(request);

  const calls = callsFor(request);
  return calls.length > 0 ? calls : typedIn(request.messages.at(-1));
}

/** Echoes slowly, after any tool calls. */
export async function startModel() {
  const server = createServer(async (request, response) => {
    const body = (await json(request).catch(() => undefined)) as Request | undefined;
    if (!body) return void response.destroy();

    const move = await moveFor(body);
    const send = (delta: object, reason?: string) =>
      response.write(`data: ${JSON.stringify({ choices: [{ delta, finish_reason: reason }] })}\n\n`);
    response.writeHead(200, { 'content-type': 'text/event-stream' });

    if (Array.isArray(move)) {
      const wire = move.map(([name, input], index) => ({
        index,
        id: `call${body.messages.length}-${index}`,
        function: { name, arguments: JSON.stringify(input) },
      }));
      send({ tool_calls: wire }, 'tool_calls');
    } else {
      send({ content: 're ' });
      await delay(250);
      send({ content: move }, 'stop');
    }
    response.end('data: [DONE]\n\n');
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    close: () => server.close().closeAllConnections(),
  };
}
