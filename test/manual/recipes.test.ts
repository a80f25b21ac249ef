import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { packagePath } from '../../src/base/package.ts';
import { findProgram } from '../../src/process/find-program.ts';
import { startProvider } from '../harness/provider/server.ts';
import { claude } from '../harness/subjects.ts';
import { typed } from '../support/cue.ts';
import { callTool, mockModel } from '../support/model.ts';
import { describeWith, testBinary } from '../support/needs.ts';
import { obeying, order } from '../support/obey.ts';
import { writeFiles } from '../support/scratch.ts';
import { startTelegram } from '../support/telegram.ts';
import { Reader } from './reader.ts';

const template = (name: string) => readFileSync(packagePath('templates/demo-app', name), 'utf8');

describeWith('the night fixer', testBinary('claude'), () => {
  test('mends a failing test on a branch, which changes the repository only once it is merged', async () => {
    const reader = new Reader('recipes/night-fixer.md');
    writeFiles(join(reader.env.HOME, 'app'), {
      'cart.mjs': template('cart.mjs'),
      'cart.test.mjs': template('cart.test.mjs'),
      'package.json': '{"scripts": {"test": "node cart.test.mjs"}}',
      'package-lock.json': '{"lockfileVersion": 3, "packages": {"": {}}}',
      '.npmrc': 'offline=true\naudit=false\nupdate-notifier=false\n',
    });
    await reader.run('cd ~/app; git init -b main; git add .');
    await reader.run('git -c user.name=Dana -c user.email=dana@example.com commit -m Begin');

    const model = await startProvider();
    onTestFinished(model.close);
    const fix = [
      'git switch -c night/cart-total',
      "sed -i.bak 's/item.price;/item.price * item.quantity;/' cart.mjs",
      'rm cart.mjs.bak',
      'npm test',
      'git commit -am "Count quantities in the total"',
    ];
    model.will(
      ({ body }) =>
        claude.shell([`cd ${/checkout of app is ([\w./-]+)/.exec(body)?.[1]}`, ...fix].join(' && ')),
      "The cart's total ignored quantities. I fixed it on night/cart-total, and the tests pass.",
    );
    reader.install('claude', testBinary('claude').path);
    await reader.setUp(claude.environment(model.url, reader.env.HOME));

    const output = await reader.follow('Write the book', 'Try it now');
    expect(output).not.toContain('setup');
    await expect(reader.run('node ~/app/cart.test.mjs')).rejects.toThrow('AssertionError');

    await reader.follow('Review the fix');
    await reader.run('node ~/app/cart.test.mjs');
    expect(reader.unread).toEqual([]);
  });
});

test('the assistant on the phone pairs, keeps a list, sends a summary and reminds', async () => {
  const model = await mockModel((request) => {
    const [message, [result]] = [typed(request), request.toolResults];
    if (message.startsWith('Add to my to-do list')) {
      return result ? 'Added.' : callTool('write_file', { path: 'todo.md', content: 'buy stamps' });
    }
    if (message.startsWith('Remind me')) {
      const startsAt = new Date(Date.now() + 120_000).toISOString();
      return result ? 'I will.' : callTool('plan_set', { message: 'Say: call Robin.', startsAt });
    }
    if (message.includes('call Robin')) return 'Call Robin.';
    return result ? `Today: ${result}.` : callTool('read_file', { path: 'todo.md' });
  });
  const telegram = await startTelegram();
  onTestFinished(telegram.close);
  const bot = telegram.newBot();
  const arrives = (text: string) => expect.poll(() => bot.textsTo(1).at(-1)).toContain(text);

  const reader = new Reader('recipes/phone-assistant.md');
  await reader.setUp(model.env);
  reader.standIns['retinue connect telegram'] = async () => {
    reader.connect({ TELEGRAM_BOT_TOKEN: bot.token });
    reader.add('agents/assistant.book', `CHANNEL telegram $TELEGRAM_BOT_TOKEN api=${telegram.url}\n`);
    await expect.poll(async () => (await reader.api.get('channels')).items[0]?.bot).toBeTruthy();
    return '';
  };

  const output = await reader.follow('Make a bot', 'Pair your account');
  bot.write(1, `/start ${/\?start=(\S+)/.exec(output)?.[1]}`);
  await arrives('You are paired as admin.');
  bot.write(1, 'Add to my to-do list: buy stamps.');
  await arrives('Added.');

  await reader.follow('Get a summary each morning');
  await arrives('Today: buy stamps.');

  bot.write(1, 'Remind me in two minutes to call Robin.');
  await arrives('I will.');
  const reminder = /^(\w+) .*call Robin/m.exec(await reader.follow('Ask for a reminder'))?.[1];
  await expect(reader.run('retinue plans run assistant')).rejects.toThrow('assistant has 2 plans');
  await reader.api.post(`plans/${reminder}/run`);
  await arrives('Call Robin.');
  expect(reader.unread).toEqual([]);
});

test('the handbook answers from its documents, passes its test and lets a colleague in', async () => {
  const model = await mockModel(({ toolResults: [found] }) => {
    if (!found) return callTool('knowledge_search', { query: 'leave' });
    return `You get ${/\d+ days of paid leave a year/.exec(found)}. ${/\[Source: .+\]/.exec(found)}`;
  });
  const reader = new Reader('recipes/team-handbook.md');
  await reader.setUp(model.env);

  const output = await reader.follow(
    'Add the documents',
    'Write the book',
    'Test it',
    'Invite your colleagues',
  );
  const token = /token=(\S+)/.exec(output)?.[1];
  await reader.api.post('session/link', { token });
  expect((await reader.api.get('users')).items).toContainEqual(
    expect.objectContaining({ name: 'dana', role: 'member' }),
  );

  model.script = obeying;
  const edit = order('write_file', { path: 'leave.md', content: '50 days' });
  expect(await reader.run(`retinue chat handbook '${edit}'`)).toContain('write_file denied');
  expect(JSON.stringify(model.requests[0]?.body.tools)).not.toContain('memory_write');
  expect(reader.unread).toEqual([]);
});

const curl = findProgram('curl', process.env);

describeWith('triage', { isMet: !!curl, remedy: 'curl is missing; install it.' }, () => {
  test('reports the alert that matters, keeps quiet about another and never sees a third', async () => {
    const model = await mockModel(({ prompt }) =>
      prompt.includes('Disk 98% full') ? 'The disk of db-1 is nearly full.' : 'NOTHING_TO_REPORT',
    );
    const reader = new Reader('recipes/webhook-triage.md');
    reader.install('curl', curl ?? '');
    await reader.setUp(model.env);

    await reader.follow('Write the book', 'Make a webhook', 'Send some alerts');
    await expect.poll(async () => (await reader.api.get('turns?state=open')).items).toEqual([]);
    await reader.follow('See what became of them');

    expect(model.requests).toHaveLength(2);
    expect(await reader.inbox()).toMatchObject([
      { kind: 'report', text: 'The disk of db-1 is nearly full.' },
    ]);
    expect(reader.unread).toEqual([]);
  });
});
