// The least that a durable server can do: one insert before the model call and one after, each synced to disk.
import { Agent, createServer, request } from 'node:http';
import { createRequire } from 'node:module';
import { text } from 'node:stream/consumers';

const [path, modelUrl] = process.argv.slice(2);
const sqlite = Number.parseInt(process.versions.node, 10) >= 24 ? 'node:sqlite' : '@photostructure/sqlite';
const db = new (createRequire(import.meta.url)(sqlite).DatabaseSync)(path);
db.exec(
  'pragma journal_mode = wal; pragma synchronous = full; create table if not exists messages (text text)',
);
const insert = db.prepare('insert into messages values (?)');
const agent = new Agent({ keepAlive: true, noDelay: true });

const server = createServer({ noDelay: true, keepAliveTimeout: 120_000 }, async (incoming, outgoing) => {
  if (incoming.method === 'GET') return void outgoing.end('{}');

  const body = await text(incoming);
  insert.run(body);

  request(`${modelUrl}/chat/completions`, { method: 'POST', agent }, (answer) => {
    let reply = '';
    answer.on('data', (chunk) => {
      reply += chunk;
      outgoing.write(chunk);
    });
    answer.on('end', () => {
      insert.run(reply);
      outgoing.end();
    });
  }).end(body);
});
// Also keeps `db` from being collected, after which its statement would crash the process.
server.on('close', () => db.close());
server.listen(0, '127.0.0.1', () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
