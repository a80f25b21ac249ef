import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';

const BUDGET = 'BUDGET 1000000 turns per day';

/**
 * Talker chats, Lead consults Talker, and Scribe is a program that sets a wake-up through the sidecar. Chief hands work
 * to Talker and to Doubter, who asks a person first.
 */
export const PROJECT = {
  'agents/talker.book': `Talker\n${BUDGET}\nSCHEDULE every 1 minute\nTick.`,
  'agents/lead.book': `Lead\n${BUDGET}\nTEAM Ask {Talker} everything.`,
  'agents/chief.book': `Chief\n${BUDGET}\nTEAM Hand work to {Talker} and {Doubter}.`,
  'agents/doubter.book': `Doubter\n${BUDGET}`,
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
};

interface Request {
  messages: { role: string; content: string }[];
  tools: { function: { name: string } }[];
}

/**
 * The tools that the model has yet to call. It calls again one that was cut off or met a full disk, as a model that is
 * told so would. A sequel's message has it call none.
 */
function callsFor({ messages, tools }: Request): [name: string, input: object][] {
  const [asked, ...since] = messages.slice(messages.findLastIndex(({ role }) => role === 'user'));
  const text = asked?.content.split('</context>\n\n').at(-1) ?? '';
  const wasTold = (words: string) =>
    since.some(({ role, content }) => role === 'tool' && content.includes(words));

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

/** Echoes slowly, after any tool calls. */
export async function startModel() {
  const server = createServer(async (request, response) => {
    const body = (await json(request).catch(() => undefined)) as Request | undefined;
    const last = body?.messages.at(-1);
    if (!body || !last) return void response.destroy();

    const text = last.content.split('</context>\n\n').at(-1);
    const calls = callsFor(body);
    const send = (delta: object, reason?: string) =>
      response.write(`data: ${JSON.stringify({ choices: [{ delta, finish_reason: reason }] })}\n\n`);
    response.writeHead(200, { 'content-type': 'text/event-stream' });

    if (calls.length > 0) {
      const wire = calls.map(([name, input], index) => ({
        index,
        id: `call${body.messages.length}-${index}`,
        function: { name, arguments: JSON.stringify(input) },
      }));
      send({ tool_calls: wire }, 'tool_calls');
    } else {
      send({ content: 're ' });
      await delay(250);
      send({ content: text }, 'stop');
    }
    response.end('data: [DONE]\n\n');
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    close: () => server.close().closeAllConnections(),
  };
}
