import { expect, test } from 'vitest';
import { agentWith, mockMcp, nextApproval } from './support.ts';

async function calendarAgent(lines = '') {
  const mcp = await mockMcp();
  return { mcp, agent: await agentWith(`USE MCP ${mcp.url} name=calendar\n${lines}`) };
}

test.each([
  ['', ['list_events', 'add_event']],
  ['PERMISSIONS ask', ['list_events']],
  ['PERMISSIONS read-only', ['list_events']],
  ['PERMISSIONS full', ['list_events', 'add_event', 'delete_event']],
  ['PERMISSIONS ask\nALLOW TOOL calendar_delete_*', ['list_events', 'delete_event']],
])('with %j, only %j run unasked', async (lines, free) => {
  const { mcp, agent } = await calendarAgent(lines);

  for (const tool of ['list_events', 'add_event', 'delete_event']) {
    const reply = agent.say(`call calendar_${tool}`);
    if (free.includes(tool)) expect(await reply).toBe(`${tool} is done.`);
    else {
      const { id, action } = await nextApproval(agent.api);
      expect(action).toMatchObject({ kind: 'mcp', tool: `calendar_${tool}` });
      await agent.api.post(`approvals/${id}`, { decision: 'deny', reason: 'Not today.' });
      expect(await reply).toMatch(/Not allowed.*Not today/);
    }
  }
  expect(mcp.calls).toEqual(free);
});

test('a denied tool is not offered and cannot be called, whatever else the book allows', async () => {
  const { mcp, agent } = await calendarAgent('PERMISSIONS full\nALLOW TOOL *\nDENY TOOL calendar_delete_*');

  expect(await agent.say('call calendar_delete_event')).not.toContain('is done');
  expect(agent.offered('calendar').map(({ name }) => name)).toEqual([
    'calendar_list_events',
    'calendar_add_event',
  ]);
  expect(mcp.calls).toEqual([]);
});

test('"always" covers one input, and "always for this tool" any, until it is taken back', async () => {
  const { mcp, agent } = await calendarAgent('PERMISSIONS ask');
  const { api, say } = agent;
  const answering = async (message: string, decision: string) => {
    const reply = say(message);
    await api.post(`approvals/${(await nextApproval(api)).id}`, { decision });
    return reply;
  };

  await answering('call calendar_delete_event {"id":"1"}', 'always');
  await say('call calendar_delete_event {"id":"1"}');
  await answering('call calendar_delete_event {"id":"2"}', 'always-tool');
  await say('call calendar_delete_event {"id":"3"}');
  expect(await answering('call calendar_add_event {"id":"3"}', 'deny')).toContain('Not allowed');

  const { items } = await api.get('agents/helper/grants');
  expect(items).toMatchObject([{ isForAnyInput: false }, { isForAnyInput: true }]);
  await api.ok('DELETE', `agents/helper/grants/${items[1].id}`);
  expect(await answering('call calendar_delete_event {"id":"3"}', 'deny')).toContain('Not allowed');
  expect(mcp.calls).toEqual(Array(4).fill('delete_event'));
});

test('nothing but an MCP tool can be allowed with any input', async () => {
  const { api, chat } = await agentWith('PERMISSIONS ask');
  await api.send(chat, 'call write_file {"path":"a.txt","content":"a"}');

  const { id } = await nextApproval(api);
  expect(await api.call('POST', `approvals/${id}`, { decision: 'always-tool' })).toMatchObject({
    status: 400,
  });
  expect(await nextApproval(api)).toMatchObject({ id, state: 'open' });
});

test('a call that waited through a restart runs once it is allowed', async () => {
  const { mcp, agent } = await calendarAgent();
  const turn = await agent.api.send(agent.chat, 'call calendar_delete_event {"id":"1"}');
  const { id } = await nextApproval(agent.api);

  await agent.restart();
  await agent.api.post(`approvals/${id}`, { decision: 'allow' });
  expect(await agent.api.ended(turn)).toMatchObject({ state: 'answered' });
  expect(mcp.calls).toEqual(['delete_event']);
});
