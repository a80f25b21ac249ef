import { expect, test } from 'vitest';
import { protectedMcp } from '../features/mcp-servers/issuer.ts';
import { agentWith } from '../features/mcp-servers/support.ts';
import { describeInBrowser, expectAccessible } from './support.ts';

describeInBrowser('MCP servers', (open) => {
  test('are signed in to from Settings, and their tools allowed from a chat', async () => {
    const { mcp } = await protectedMcp();
    const agent = await agentWith(`USE MCP ${mcp.url} name=calendar\nUSE MCP $SHOP_URL`);
    const page = await open(agent, '/settings?tab=connections');
    const press = (name: string) => page.getByRole('button', { name, exact: true }).click();

    await page.getByText('the variable SHOP_URL is not set').waitFor();
    await press('Check calendar');
    await page.getByText('Needs a sign-in').waitFor();
    await press('Sign in to calendar');
    await page.getByText('Signed in', { exact: true }).waitFor();
    await press('Check calendar');
    await page.getByText('calendar_delete_event').waitFor();
    await expectAccessible(page);

    const reply = agent.say('call calendar_delete_event {"id":"1"}');
    await page.goto(`/chats/${agent.chat}`);
    await page.getByText('may delete or overwrite').waitFor();
    await press('Always for this tool');
    await reply;
    expect(await agent.say('call calendar_delete_event {"id":"2"}')).toBe('delete_event is done.');

    await page.goto('/settings?tab=connections');
    await press('Sign out of calendar');
    await press('Sign out');
    await page.getByRole('button', { name: 'Sign in to calendar' }).waitFor();
  });
});
