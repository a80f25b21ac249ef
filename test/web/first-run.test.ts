import { expect, test } from 'vitest';
import { testServer } from '../support/server.ts';
import { describeInBrowser, expectAccessible } from './support.ts';
import { press, say, shows } from './user.ts';

describeInBrowser('the first run', (open) => {
  test('leads from no harness, through a key typed into Home, to an answer and a report on a schedule', async () => {
    const server = await testServer({
      harness: undefined,
      model: undefined,
      env: { OPENAI_BASE_URL: '', OPENAI_API_KEY: '' },
      script: ({ prompt }) => (prompt.includes('the weather') ? 'It is sunny.' : 'Here I am.'),
    });
    const page = await open(server, '/agents/helper', {
      timezoneId: 'Europe/Prague',
      expectedErrors: /status of 4(00|22)/,
    });
    await say(page, 'Anyone there?');
    const chat = page.url();
    await page.getByRole('link', { name: /^Home/ }).click();
    const main = page.getByRole('main');
    await shows(main, /Connect a model.*On hold/s);
    expect(await main.innerText()).not.toMatch(/Nothing needs you|Set up a report/);

    await page.getByLabel('What you have').selectOption('Ollama, vLLM or another compatible server');
    await page.getByLabel('Address').fill(server.model.url);
    await page.getByLabel('Model (optional)').fill('mock');
    await page.getByLabel('API key').fill('two words');
    await page.keyboard.press('Enter');
    await shows(page.getByRole('alert'), 'Give only the value');
    await expectAccessible(page);

    await page.getByLabel('API key').fill(' sk-typed-into-the-page ');
    await press(page, 'Connect');
    await press(page, 'Set up a report');
    expect(await page.evaluate('JSON.stringify(localStorage)')).not.toContain('sk-typed');
    await page.getByLabel('What should it report?').fill('Tell me the weather.');
    await expectAccessible(page);
    await press(page, 'Schedule it');
    await shows(main, /New report.*It is sunny\..*Wakes\s+in/s);
    expect(await page.getByRole('button', { name: 'Set up a report' }).count()).toBe(0);
    expect((await server.api.get('plans')).items).toMatchObject([
      { cronExpression: '0 8 * * 1-5', timeZone: 'Europe/Prague' },
    ]);

    await page.goto(chat);
    await page.getByRole('article').getByText('Here I am.').waitFor();

    server.model.script = () => ({ status: 401, body: { error: { message: 'The key was revoked' } } });
    await say(page, 'Still there?');
    await press(page, 'Enter a new key');
    server.model.script = () => 'Back again.';
    await page.getByLabel('What you have').selectOption('Ollama, vLLM or another compatible server');
    await page.getByLabel('Address').fill(server.model.url);
    await page.getByLabel('Model (optional)').fill('mock');
    await page.getByLabel('API key').fill('sk-the-next-key');
    await press(page, 'Connect');
    await page.getByRole('article').getByText('Back again.').waitFor();
  });
});
