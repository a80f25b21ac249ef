import { join } from 'node:path';
import { expect } from 'vitest';
import { branch, withProject } from '../features/projects/rig.ts';
import { books, cast, hand, leaving, openQuestions, question, stall } from '../features/team/cast.ts';
import { callTool } from '../support/model.ts';
import { addPerson } from '../support/people.ts';
import { writeFiles } from '../support/scratch.ts';

const REPORT = `# Stock

### Aisle 4

| | Count |
|---|---|
| Bolts | 12 |

- [x] Counted
- [ ] Ordered

\`\`\`sh
order bolts
\`\`\``;

/** A server on which something is in each state that a page can show. */
export async function busyServer() {
  const server = await withProject({
    books: {
      ...books({
        Boss: 'TEAM {Clerk} and {Scout}',
        Clerk: 'PERMISSIONS ask',
        Scout: '',
        Writer: '',
        Gone: '',
      }),
      'agents/broken.book': 'Broken\n\nPERMISSIONS nope\n',
    },
  });
  const { api, model } = server;
  await server.wake(branch('night/fix', { README: 'one\n2\nthree\n' }));
  writeFiles(join(server.workspace(), 'projects/site'), { 'index.html': 'Hello', 'notes.md': REPORT });

  model.usage = { prompt_tokens: 100, completion_tokens: 5, cost: 0.5 };
  model.script = cast({
    Boss: leaving(
      hand('Clerk', 'File the order'),
      hand('Scout', 'Find a supplier'),
      question('Gross or net?', ['Gross', 'Net']),
    ),
    Clerk: () => callTool('write_file', { path: 'order.txt', content: '12 bolts\n' }),
    Scout: stall,
    Writer: () => REPORT,
    Gone: () => ({ status: 400, body: { error: { message: 'The model is sulking' } } }),
  });

  const dana = await addPerson(api, 'dana');
  const chats = {
    boss: await api.newChat('boss'),
    gone: await api.newChat('gone'),
    dana: await dana.newChat('writer'),
  };
  const reply = await dana.ask(chats.dana, 'Count these:\n```\nbolts\n```\nThanks.');
  await dana.ok('PUT', `turns/${reply.turnId}/mark`, { note: 'It left out the nuts.' });
  await api.ended(await api.send(chats.gone, 'Hello'));
  const gone = (await api.get('agents/gone')).id;
  await api.post('agents/gone/remove');
  await api.ask(chats.boss, 'Order what we lack');
  await openQuestions(api);
  await expect.poll(async () => (await api.get('approvals')).items).toHaveLength(1);

  return {
    ...server,
    chats,
    ids: {
      gone,
      change: (await server.change('night/fix')).id,
      webhook: (await api.post('agents/writer/hooks', { label: 'alerts' })).id,
    },
    danasLink: async (): Promise<string> => (await api.post('sign-in-links', { user: 'dana' })).url,
  };
}
