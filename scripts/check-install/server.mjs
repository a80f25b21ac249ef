import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';

/** Ends a hung program. */
const LIMIT_MS = 180_000;
const FACT = 'The harbour opens at dawn.';

export async function checkServer({ folder, env: bare }) {
  const model = await startModel();
  const retinue = join(folder, 'node_modules/.bin/retinue');
  const env = { ...bare, OPENAI_BASE_URL: `http://127.0.0.1:${model.address().port}/v1` };
  const options = { cwd: folder, env, timeout: LIMIT_MS };
  await writeAgent(join(folder, 'agents'));

  const server = spawn(retinue, ['start', '--port', '0', '--harness', 'api', '--model', 'mock'], options);
  const closed = once(server, 'close');
  let output = '';
  const listening = new Promise((resolve, reject) => {
    for (const stream of [server.stdout, server.stderr]) {
      stream.on('data', (more) => {
        output += more;
        const url = output.match(/listening on (http:\S+)/)?.[1];
        if (url) resolve(url);
      });
    }
    closed.then(() => reject(new Error(`retinue start ended early:\n${output}`)), reject);
  });

  try {
    await checkWebApp(await listening);
    await checkIndexed(folder);

    const chat = await promisify(execFile)(retinue, ['chat', 'pilot', 'When does it open?'], options);
    assert.equal(chat.stdout.trim(), FACT, output);
    assert.doesNotMatch(output + chat.stderr, /Warning:/);
  } finally {
    server.kill();
    model.close().closeAllConnections();
    await closed;
  }
  assert.equal(server.exitCode, 0, output);
}

async function checkWebApp(url) {
  const page = await (await fetch(url, { headers: { accept: 'text/html' } })).text();
  const path = page.match(/<script[^>]+src="([^"]+)"/)?.[1];
  assert(path, `The page names no script:\n${page}`);

  const script = await fetch(new URL(path, url));
  assert.equal(script.status, 200);
  assert.match(script.headers.get('content-type'), /javascript/);
  assert.notEqual(await script.text(), '');
}

/** A turn waits only briefly for a source, so the question is kept until this one is read. */
async function checkIndexed(folder) {
  const { url, key } = JSON.parse(readFileSync(join(folder, '.retinue/server.json'), 'utf8'));
  const headers = { authorization: `Bearer ${key}` };

  for (;;) {
    const { items } = await (await fetch(`${url}/api/v1/agents/pilot/knowledge`, { headers })).json();
    const [{ state, error }] = items;
    if (state !== 'indexing') return assert.deepEqual({ state, error }, { state: 'ready', error: null });
    await delay(50);
  }
}

async function writeAgent(agents) {
  // A fresh clone has no libraries until this script has made it ready.
  const { PDFDocument } = await import('pdf-lib');
  const pdf = await PDFDocument.create();
  pdf.addPage().drawText(FACT, { x: 20, y: 800 });

  mkdirSync(agents);
  writeFileSync(join(agents, 'harbour.pdf'), await pdf.save());
  writeFileSync(join(agents, 'pilot.book'), 'Pilot\n\nKNOWLEDGE ./harbour.pdf\n');
}

/** A model that knows the fact only if it is told. */
async function startModel() {
  const model = createServer(async (request, response) => {
    const content = (await text(request)).includes(FACT) ? FACT : 'I was given no PDF.';
    const chunk = { choices: [{ index: 0, delta: { content }, finish_reason: 'stop' }] };

    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
  await once(model.listen(0, '127.0.0.1').unref(), 'listening');
  return model;
}
