import { expect, test } from 'vitest';
import { DANA, onTelegram } from '../features/channels/rig.ts';
import { describeInBrowser, expectAccessible } from './support.ts';

describeInBrowser('Channels', (open) => {
  test('a member sees the bots, pairs an account and revokes it', async () => {
    const server = await onTelegram();
    await server.api.post('users', { name: 'dana' });
    const { url: link } = await server.api.post('sign-in-links', { user: 'dana' });
    const page = await open(server, '/settings?tab=channels', { link });
    const press = (name: string) => page.getByRole('button', { name, exact: true }).click();

    await page.getByText('Connected', { exact: true }).waitFor();
    await page.getByText('No account is paired').waitFor();
    await press('Pair an account');
    const code = (await page.getByText('https://t.me/helper_bot?start=').innerText()).split('=')[1];
    expect(await server.say(DANA, `/start ${code}`)).toContain('paired as dana');
    await press('Done');

    await page.getByText('Person 22 on Telegram').waitFor();
    await expectAccessible(page);
    await press('Revoke Person 22 on Telegram');
    await press('Revoke');
    await page.getByText('No account is paired').waitFor();
  });
});
