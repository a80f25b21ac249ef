import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { callTool, mockModel } from '../support/model.ts';
import { listen } from '../support/tunnel.ts';
import { Reader } from './reader.ts';

const REPORT = 'Overdue: pay invoice 1042. Today: send Robin the slides.';

test('the guide leads from an empty folder to an agent that reports on a schedule', async () => {
  const model = await mockModel(({ system, prompt, toolResults: [tasks] }) => {
    const folder = /the files in this folder: (.+)/.exec(system + prompt)?.[1];
    if (!tasks) return callTool('read_file', { path: `${folder}/tasks.md` });
    if (!tasks.includes('Pay invoice 1042.')) return `I could not read the tasks: ${tasks}`;
    return prompt.includes('overdue or due today') ? REPORT : 'Pay invoice 1042, which was due last Friday.';
  });
  const posts: string[] = [];
  const slack = createServer(async (request, response) => {
    posts.push(await text(request));
    response.end('ok');
  });

  const reader = new Reader('guide.md');
  reader.values['https://hooks.slack.com'] = `http://127.0.0.1:${await listen(slack)}`;
  reader.standIns['retinue connect'] = () => reader.connect(model.env);
  reader.standIns['systemctl --user enable --now retinue\nloginctl enable-linger'] = () => '';

  await reader.follow('2. Make a project', '3. Connect a model', '4. Start the server');
  await reader.follow('5. Write an agent', '6. Talk to it', '7. Put it on a schedule');
  expect(await reader.inbox()).toMatchObject([{ kind: 'report', text: REPORT }]);

  await reader.follow('8. Have the report sent to you', '9. See what it costs');
  expect(posts).toHaveLength(1);
  await reader.run('retinue plans run deadlines');
  await expect.poll(() => posts[1]).toContain(REPORT);

  await reader.follow('10. Keep it running');
  const unit = readFileSync(join(reader.env.HOME, '.config/systemd/user/retinue.service'), 'utf8');
  expect(unit).toContain(`"start" "--no-ui" "--dir" "${reader.dir}"`);

  // scripts/check-install.mjs does that one.
  expect(reader.unread).toEqual(['1. Install Retinue']);
});
